"""TL5xx: DSL semantics and launches."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
