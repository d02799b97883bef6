"""The `T.tile.*` API of a tilelang-ascend checkout, from Python to code generation."""
