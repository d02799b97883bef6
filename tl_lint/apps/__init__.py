"""The front ends: the command, its output formats, the language server, the flake8 plugin and the Python API."""
