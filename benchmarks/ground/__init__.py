"""The proving ground: real web software, filled with known pages, and crawled."""
