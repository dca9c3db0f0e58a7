"""A job's pages and records in other people's formats, which formats.py lists."""
