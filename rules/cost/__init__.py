"""TL2xx: kernels that are proven slow."""
