"""TL7xx: required parts of operator, test, example and simulator files."""

from tl_lint.base.provenance import read_provenance
from tl_lint.base.workspace import Document
from tl_lint.readers.operator_folders.layout import layout_of


def may_apply(document: Document) -> bool:
    is_simulator_script = document.path.name.endswith("_sim.py")
    return is_simulator_script or bool(document.model(layout_of) or read_provenance(document.source.text))
