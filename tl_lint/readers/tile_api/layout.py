"""Where a tilelang-ascend checkout keeps the parts of a tile operation."""

FRONT_END = ("tilelang", "language", "ascend_tile.py")
REGISTRY = ("src", "op", "ascend.cc")
GENERAL_REGISTRY = ("src", "op", "op.cc")  # of the ops that every back end has
GENERATOR = ("src", "target", "codegen_ascend.cc")
TESTS = ("testing", "python")
