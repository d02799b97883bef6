"""TL1xx: host code around a launch."""
