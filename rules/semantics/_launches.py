"""How the launch rules name an argument, and where they report it."""

from collections.abc import Iterator

from tl_lint.base.source import Site
from tl_lint.readers.host.arguments import Argument, Launches
from tl_lint.readers.host.places import quoted
from tl_lint.readers.torch.records import Launch

from .._rule import Report, Severity


def what(argument: Argument) -> str:
    return f"`{quoted(argument.node)}`" if argument.node else f"Argument {argument.position + 1}"


def target(argument: Argument) -> str:
    return f"`{argument.parameter.name}` of `{argument.launch.kernel.name}`"


def reports(
    launches: Launches, subject: Launch | Argument, message: str, severity: Severity | None = None
) -> Iterator[Report]:
    """One, unless another file or another dialect answers for the launch."""
    launch = subject.launch if isinstance(subject, Argument) else subject
    site = launches.site_of(launch)
    if site is None or launches.kernel(launch) is None:
        return
    related: list[tuple[Site, str]] = [] if site is launch.site else [(launch.site, "the kernel is launched here")]
    if isinstance(subject, Argument):
        related.append((subject.parameter.site, f"`{subject.parameter.name}` is declared here"))
        site = site.at(subject.node) if subject.node and site is launch.site else site
    yield Report(site, message, related=tuple(related), weight=not launch.activation.generic, severity=severity)
