"""Focused crawling: how relevant a page is to a topic, and how promising each of its links."""
