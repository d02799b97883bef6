"""Models of the checked files: kernels, host code, C++, repositories and operator folders."""
