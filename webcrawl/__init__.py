"""A polite web crawler that never loses a page. docs/python.md lists the public names."""

__version__ = "0.1.0"
