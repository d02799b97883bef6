"""What `tl-lint audit` shows of a kernel: buffers, on-chip memory and cost."""
