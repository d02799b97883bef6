"""What the compiler does to a kernel, a pass a file."""
