"""`webcrawl serve`: pages and a JSON API for watching, steering and searching one job."""
