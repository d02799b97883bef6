"""Times tl-lint against other tools, as ratios from one run."""
