"""The converters, each of which turns one kind of document into HTML, whole or in pieces."""
