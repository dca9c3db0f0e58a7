"""The views, in one module for each part of the dashboard."""
