"""Applying a crawl's order: weighing each page's leads, and rescoring what is queued."""
