"""A job on disk: its directory, its WARC files and its catalogue. See docs/job-format.md."""
