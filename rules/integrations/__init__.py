"""TL9xx: xLLM and tilelang-ascend checkouts."""

from tl_lint.integrations.tile_api.layout import FRONT_END, TESTS
from tl_lint.integrations.xllm.layout import KERNELS, tree_of
from tl_lint.workspace import Document


def may_apply(document: Document) -> bool:
    path = document.path
    is_in_checkout = path.name == FRONT_END[-1] or set(TESTS) <= set(path.parts)
    return not document.is_python or is_in_checkout or tree_of(path, KERNELS) is not None
