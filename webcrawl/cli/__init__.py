"""What people see: the `webcrawl` command, and the text that a crawl prints."""
