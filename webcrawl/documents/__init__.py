"""From the bytes of a response to a frozen document, with one reader per media type."""
