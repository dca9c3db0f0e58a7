"""The way of a page through the crawler: lease, response, document, decision, record."""
