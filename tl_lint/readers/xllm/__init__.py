"""xLLM's ahead-of-time kernels, their C++ wrappers and their CMake entries."""
