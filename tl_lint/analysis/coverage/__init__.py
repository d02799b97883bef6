"""Which elements of a buffer are read and written, over the grid, the Vector cores and the loops."""

from enum import Enum


class Topic(Enum):
    UNWRITTEN = "unwritten"
    CONFLICT = "conflict"
    UNREAD = "unread"
    SAME_TILE = "same tile"
    ON_CHIP = "on chip"
