"""The host model: what the Python code around a kernel does with tensors, and why."""
