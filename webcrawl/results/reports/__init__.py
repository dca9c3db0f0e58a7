"""The reports that `webcrawl report` and the dashboard offer."""
