"""TL2xx: advice on what may make a kernel faster."""

from tl_lint.readers.relevance import may_concern_ascend

IS_ADVICE = True

may_apply = may_concern_ascend
