"""What the fixers share."""
