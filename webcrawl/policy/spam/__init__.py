"""The signs of web spam: those that a page shows alone, and those that only several pages show."""
