"""Everything that reads a job: its status, reports, exports and search."""
