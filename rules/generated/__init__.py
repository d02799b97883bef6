"""TL8xx: generated C++."""
