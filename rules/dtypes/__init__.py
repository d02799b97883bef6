"""TL3xx: dtypes, Cube operands and operation modes."""
