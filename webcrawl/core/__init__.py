"""The names and small tools that every layer uses."""
