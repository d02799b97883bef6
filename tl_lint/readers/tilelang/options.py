"""How a prim_func is compiled: the options of `jit`, `compile` or `lower`."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from tl_lint.base.source import Site
from tl_lint.python.expressions import SPREAD_KEYWORD
from tl_lint.python.operators import truth
from tl_lint.python.values import External, Keywords, Table, Unknown, identity_of
from tl_lint.targets.pass_configs import KEYS

COMPILE_PARAMETERS = ("func", "out_idx", "workspace_idx", "execution_backend", "target", "target_host")
LOWER_PARAMETERS = ("func", "target", "target_host", "platform")


class Options:
    """`how` is "jit", "compile", "lower", or None when no compilation is in view and every option is unknown."""

    def __init__(self, how: str | None, given: Keywords, site: Site | None) -> None:
        self.how, self.site = how, site
        self.given = given  # by name; `pass_configs` is that of the surrounding `PassContext` for "lower"

    def value(self, name: str) -> object:
        """None if the option is left out."""
        return self.given.get(name, Unknown() if self.how is None or SPREAD_KEYWORD in self.given else None)

    def site_of(self, name: str) -> Site | None:
        positional = {"compile": COMPILE_PARAMETERS, "lower": LOWER_PARAMETERS}.get(self.how or "", ())
        return self.site and self.site.argument(name, positional)

    def choice(self, name: str, default: str) -> str | None:
        """`target` or `platform`. None if the code picks one that the model cannot see."""
        value = self.given.get(name, "auto")
        return default if value == "auto" else value if isinstance(value, str) else None

    def indexes(self, name: str) -> list[int] | None:
        """`out_idx` or `workspace_idx` as written, negative ones included. None if unknown."""
        value = Unknown() if self.how == "lower" else self.value(name)
        listed: Sequence[Any] = [] if value is None else value if isinstance(value, (list, tuple)) else [value]
        is_known = all(type(index) is int for index in listed) and not getattr(value, "vague", False)
        return list(listed) if is_known else None

    @cached_property
    def pass_configs(self) -> dict[str, object] | None:
        """By key string; a member of `PassConfigKey` that is not an Ascend key reads `PassConfigKey.NAME`."""
        table = self.value("pass_configs")
        if table is None:
            return {}
        if not isinstance(table, Table) or table.vague:
            return None
        named = {name: value for key, value in table.items() if (name := pass_key(key))}
        return named if len(named) == len(table) or all(map(pass_key, table)) else None

    def is_on(self, key: str) -> bool | None:
        return None if self.pass_configs is None else truth(self.pass_configs.get(key, False))

    def key_site(self, key: str) -> Site | None:
        table = self.value("pass_configs")
        sites = table.key_sites if isinstance(table, Table) else {}
        return next((site for written, site in sites.items() if pass_key(written) == key), None)

    @cached_property
    def identity(self) -> Hashable:
        return self.how, identity_of(self.given, 4)


def pass_key(key: object) -> str | None:
    if isinstance(key, External) and "PassConfigKey." in key.path:
        member = key.path.removesuffix(".value").rpartition(".")[2]
        return KEYS.get(member, f"PassConfigKey.{member}")
    return key if isinstance(key, str) else None
