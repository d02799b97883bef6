"""Executes one launch of a kernel on NumPy arrays, and watches it for faults."""
