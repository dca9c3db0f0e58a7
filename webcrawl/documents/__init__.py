"""Reading the bytes of a response into a frozen document, with one reader per media type."""
