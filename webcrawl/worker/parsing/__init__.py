"""From a response to its document, in helper processes."""
