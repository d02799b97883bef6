"""The keys of a configuration file. Imported only when there is one."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, ValidationError

from tl_lint.base.errors import UsageError, suggestion


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=lambda name: name.replace("_", "-"))

    select: list[str] | None = None
    extend_select: list[str] = []
    ignore: list[str] = []
    per_file_ignores: dict[str, list[str]] = {}
    exclude: list[str] = []
    extend_exclude: list[str] = []
    respect_gitignore: bool = True
    baseline: str | None = None
    platform: Literal["A2", "A3", "A5"] | None = None
    target: Literal["ascendc", "pto"] | None = None
    gm_scalar_threshold: NonNegativeInt | None = None
    dma_threshold: NonNegativeInt | None = None
    require_sections: bool | None = None
    tilelang_path: str | None = None
    tilelang_version: str | None = None


def validated(table: object) -> dict[str, Any]:
    """The table's values by field name, without those that are unset."""
    if not isinstance(table, dict):
        raise UsageError("`tool.tl-lint` should be a table")
    try:
        return Table.model_validate(table).model_dump(exclude_none=True)
    except ValidationError as error:
        raise UsageError("; ".join(map(_describe, error.errors()))) from error


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{key}`" + suggestion(key, [str(field.alias) for field in Table.model_fields.values()])
    return f"`{key}` {problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"
