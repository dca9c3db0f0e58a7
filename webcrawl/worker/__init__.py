"""One running worker: the threads, helper processes and buffers between Scrapy and the stores."""
