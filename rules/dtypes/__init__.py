"""TL3xx: dtypes, Cube operands and operation modes."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
