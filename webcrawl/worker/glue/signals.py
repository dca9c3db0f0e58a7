"""The Scrapy signals that webcrawl adds."""

# The crawl is closing, and the requests under way have had their time to finish.
stop_waiting = object()
