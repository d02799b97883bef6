"""TL6xx: cores, pass configs and synchronisation."""
