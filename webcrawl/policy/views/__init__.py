"""Views: URLs that show a known page in another way, such as its history or its print version."""
