"""Running a page's scripts in Chromium, through scrapy-playwright."""
