"""TL0xx: problems with the run itself."""
