"""Exact and near duplicates: shingles, MinHash sketches and an LSH index."""
