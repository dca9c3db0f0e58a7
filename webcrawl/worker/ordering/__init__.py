"""Applying a crawl's order: scoring each page's links, and rescoring what is queued."""
