"""TL2xx: kernels that are proven slow."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
