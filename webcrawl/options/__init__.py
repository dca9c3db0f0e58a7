"""What the user asked for: the options of a crawl, and the rules that follow from them."""
