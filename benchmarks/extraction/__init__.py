"""Training and measuring the extractor of main text and metadata, on three public sets."""
