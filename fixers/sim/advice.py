"""Options that a message can offer ready to type."""

from collections.abc import Iterable

from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang.specialisation import Specialisation

_USUAL_SIZE = 128


def settings_for(names: Iterable[str]) -> str:
    """With a value of the kind that each name suggests."""
    return " ".join(f"--set {name}={'float16' if 'dtype' in name.lower() else _USUAL_SIZE}" for name in names)


def setting_for(purpose: str, specialisation: Specialisation, *, but: str = "") -> str:
    """`--set` with a purpose, and an example: the arguments that lack a value, or else the smallest size as it is."""
    arguments = {name: value for name, value in specialisation.arguments.items() if name != but}
    sizes = sorted((value, name) for name, value in arguments.items() if type(value) is int and value > 1)
    example = settings_for(name for name, value in arguments.items() if isinstance(value, Unknown))
    example = example or "".join(f"--set {name}={value}" for value, name in sizes[:1])
    return f"--set {purpose}" + f", as in {example}" * bool(example)
