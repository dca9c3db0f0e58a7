"""What a page says about itself: its headline, description, author and dates."""
