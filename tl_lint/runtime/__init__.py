"""Runs kernels on the CPU. Only `tl-lint run` imports it."""
