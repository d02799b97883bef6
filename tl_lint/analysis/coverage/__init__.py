"""Which elements of a buffer are read and written, over the grid, the Vector cores and the loops."""
