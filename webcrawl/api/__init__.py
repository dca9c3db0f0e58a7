"""The functions that `import webcrawl` offers."""
