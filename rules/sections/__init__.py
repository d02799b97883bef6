"""TL7xx: required parts of operator, test, example and simulator files."""
