"""Our HTTP client beside curl, on generated responses."""
