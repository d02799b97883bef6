"""The fixed parts of a simulator script."""

from importlib.resources import files


def template(name: str) -> str:
    return files(__name__).joinpath(f"{name}.template").read_text("utf-8")
