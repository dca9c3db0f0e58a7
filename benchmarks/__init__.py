"""Measurements. Run each as `./run python -m benchmarks.NAME`; docs/benchmarks.md has results."""
