"""The frontier in SQLite, for one machine."""
