"""The stored form of a baseline. Imported only when there is one."""

import json

from pydantic import BaseModel, PositiveInt, ValidationError


class Entry(BaseModel, strict=True):
    path: str
    code: str
    text: str
    count: PositiveInt = 1


class Stored(BaseModel, strict=True):
    version: int
    findings: list[Entry]


def entries_of(text: str, version: int) -> list[Entry]:
    """Raises ValueError."""
    document = json.loads(text)
    if not isinstance(document, dict) or "version" not in document:
        raise ValueError("it is not an object with a `version`")
    if document["version"] != version:
        raise ValueError(f"it has format version {document['version']!r}, and this tl-lint reads version {version}")
    try:
        return Stored.model_validate(document).findings
    except ValidationError as error:
        problem = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
