"""The frontier in Redis, for a fleet."""
