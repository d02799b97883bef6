"""Where a tilelang-ascend checkout keeps the parts of a tile operation."""

FRONT_END = ("tilelang", "language", "ascend_tile.py")
REGISTRY = ("src", "op", "ascend.cc")
GENERATOR = ("src", "target", "codegen_ascend.cc")
TESTS = ("testing", "python")
