"""Turning arguments and settings into a worker on its job."""
