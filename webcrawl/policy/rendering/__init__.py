"""The decisions about pages that scripts build: when to render, what to press, what to send."""
