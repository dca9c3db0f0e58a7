"""The `webcrawl` command, and the live display of a crawl's progress."""
