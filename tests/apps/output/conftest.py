from tests.toy_rules import catalogue  # noqa: F401
