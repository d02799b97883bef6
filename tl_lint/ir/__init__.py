"""The kernel IR: what the author wrote, with typed expressions. It knows nothing of how it was read."""
