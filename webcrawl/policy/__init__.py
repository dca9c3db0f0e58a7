"""The crawl's decisions, as pure code that is given the time and touches no store."""
