"""A worker's part in a run of revisits."""
