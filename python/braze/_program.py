"""All that the compiler needs to make a model."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Program:
    name: str
    code: str | bytes | None
    """Source, or the bytes of an archive. If there is neither, `name` is the path of a file."""
    entry: str = ""
    threads: int = 0
    weights: dict[str, Any] | None = None
    constants: dict[str, Any] = field(default_factory=dict)
    is_live: bool = False
    """Whether the source rebuilds live objects, whose modules keep their modes."""
