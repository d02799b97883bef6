"""TL9xx: xLLM and tilelang-ascend checkouts."""

from tl_lint.base.workspace import Document
from tl_lint.readers.tile_api.layout import FRONT_END, GENERATOR, REGISTRY, TESTS
from tl_lint.readers.tile_api.moves import roots_above
from tl_lint.readers.xllm.layout import may_hold_kernel, package_of

_CHECKOUT_FILES = {parts[-1] for parts in (FRONT_END, REGISTRY, GENERATOR)}


def may_apply(document: Document) -> bool:
    path, source = document.path, document.source
    if path.name in _CHECKOUT_FILES or set(TESTS) <= set(path.parts) or roots_above(source):
        return True
    return package_of(path) is not None and (not document.is_python or may_hold_kernel(source))
