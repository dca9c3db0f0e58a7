"""Computations on link graphs, which are sparse matrices with a row for each node's links."""
