"""Rewrites that produce whole files: the simulator conversion and the example merge."""
