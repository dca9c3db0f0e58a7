"""The named warnings of a crawl. Each tells of something that may have cost pages."""
