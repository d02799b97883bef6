"""Everything around a launch: the running script as the readers see it, its tensors, and what was found."""
