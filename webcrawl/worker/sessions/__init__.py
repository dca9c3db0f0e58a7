"""Logging in through a form, and noticing that a session is lost."""
