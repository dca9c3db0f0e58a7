"""Keeping pages fresh: what counts as a change, how often a page changes, and when to look."""
