"""TL1xx: host code around a launch."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
