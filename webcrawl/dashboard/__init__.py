"""`webcrawl serve`: pages and a JSON API for watching, controlling and searching one job."""
