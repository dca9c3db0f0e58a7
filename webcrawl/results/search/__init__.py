"""Full-text search of a job, on tantivy. The index can always be made again from the catalogue."""
