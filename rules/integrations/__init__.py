"""TL9xx: xLLM and tilelang-ascend checkouts."""

from tl_lint.base.workspace import Document
from tl_lint.readers.tile_api.layout import FRONT_END, GENERATOR, REGISTRY, TESTS
from tl_lint.readers.xllm.layout import KERNELS, WRAPPERS, tree_of

_CHECKOUT_FILES = {parts[-1] for parts in (FRONT_END, REGISTRY, GENERATOR)}


def may_apply(document: Document) -> bool:
    path = document.path
    is_in_checkout = path.name in _CHECKOUT_FILES or set(TESTS) <= set(path.parts)
    return is_in_checkout or tree_of(path, KERNELS if document.is_python else WRAPPERS) is not None
