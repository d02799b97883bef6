"""C++ syntax, through tree-sitter, which is imported only when a file is parsed."""

from tl_lint.readers.cpp.syntax import (
    CppFile,
    CppSite,
    called_name,
    children_of,
    cpp_file,
    declared_name,
    text_of,
    walk,
)

__all__ = ["CppFile", "CppSite", "called_name", "children_of", "cpp_file", "declared_name", "text_of", "walk"]
