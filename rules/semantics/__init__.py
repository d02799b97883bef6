"""TL5xx: DSL semantics and launches."""
