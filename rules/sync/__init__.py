"""TL6xx: cores, pass configs and synchronisation."""

from tl_lint.readers.relevance import may_concern_ascend

may_apply = may_concern_ascend
