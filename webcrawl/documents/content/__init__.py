"""A page's content: its blocks, the choice among them, and those as text and as Markdown."""
