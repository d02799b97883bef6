"""Reads the Ascend 950 dialect of mainline TileLang. Only a file that is written in it imports this package."""
