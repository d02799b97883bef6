"""TL9xx: xLLM and tilelang-ascend checkouts."""
