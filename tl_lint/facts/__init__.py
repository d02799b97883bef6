"""What is known about the hardware, the DSL and PyTorch, as data."""
