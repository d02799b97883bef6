"""The files of an operator's folder, and the parts that each must have."""
