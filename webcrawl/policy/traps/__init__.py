"""Traps: rules on the look of a URL, and rules learnt from what pages turn out to hold."""
