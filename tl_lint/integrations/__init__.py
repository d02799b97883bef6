"""Repositories whose Python, C++ and CMake files must agree. Each is recognised by its layout."""
