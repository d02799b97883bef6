"""Options that a message can offer ready to type."""

from collections.abc import Iterable

_USUAL_SIZE = 128


def settings_for(names: Iterable[str]) -> str:
    """With a value of the kind that each name suggests."""
    return " ".join(f"--set {name}={'float16' if 'dtype' in name.lower() else _USUAL_SIZE}" for name in names)
