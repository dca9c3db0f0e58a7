"""What sites ask of a crawler: robots.txt, page directives, pacing and back-off."""
