"""The reports that `webcrawl report` and the dashboard offer, which registry.py lists."""
