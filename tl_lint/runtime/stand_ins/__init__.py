"""What a script imports in place of `tilelang`, `tvm` and `torch_npu`."""
