"""Converters: each turns the bytes of one kind of document into HTML, whole or in pieces."""
