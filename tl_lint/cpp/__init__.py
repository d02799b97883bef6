"""C++ syntax, through tree-sitter, which is imported only when a file is parsed."""

from tl_lint.cpp.syntax import CPP_SUFFIXES, CppFile, CppSite, children_of, cpp_file, text_of, walk

__all__ = ["CPP_SUFFIXES", "CppFile", "CppSite", "children_of", "cpp_file", "text_of", "walk"]
