"""Full-text search of a job, on tantivy. All that it keeps can be made again from the catalogue."""
