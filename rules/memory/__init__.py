"""TL4xx: capacity, alignment and bounds."""
