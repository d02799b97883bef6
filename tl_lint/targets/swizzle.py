"""The order in which `T.use_swizzle` hands out tiles. Source: `GemmIdentityBlockSwizzle` in catlass."""


def swizzle(task: int, m: int, n: int, k: int, block_m: int, block_n: int, band: int, by_columns: int) -> int:
    """The row-major number of a task's tile. Tasks snake through bands of rows or columns, and wrap at the end."""
    rows, columns = -(-m // block_m), -(-n // block_n)
    across, along = (columns, rows) if by_columns else (rows, columns)
    number, place = divmod(task % (rows * columns), band * along)
    step, lane = divmod(place, min(band, across - number * band))
    lane += number * band
    step = along - 1 - step if number % 2 else step
    return step * columns + lane if by_columns else lane * columns + step
