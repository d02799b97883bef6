"""TL4xx: capacity, alignment and bounds."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
