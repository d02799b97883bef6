"""C++ syntax, through tree-sitter, which is imported only when a file is parsed."""

from tl_lint.cpp.syntax import CPP_SUFFIXES, CppFile, CppSite, cpp_file, text_of, walk

__all__ = ["CPP_SUFFIXES", "CppFile", "CppSite", "cpp_file", "text_of", "walk"]
