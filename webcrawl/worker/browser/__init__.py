"""Running a page's scripts in Chromium, through Playwright."""
