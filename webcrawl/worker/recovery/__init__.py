"""Reading the archive again, with no request: for a lost catalogue, or for a better text."""
