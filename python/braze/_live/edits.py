"""The plain objects, lists and dicts that were scripted, and what has become of them since."""

import operator
from collections.abc import Iterator
from typing import Any

from braze._errors import UnsupportedError
from braze._live.instances import contents_of, read_attributes, take_contents
from braze._live.walk import Walk


def reached_from(walk: Walk, value: Any) -> dict[str, Any]:
    """By their keys. The search stops at modules, classes and functions."""
    reached: dict[str, Any] = {}
    met, waiting = set(), [value]
    while waiting:
        value = waiting.pop()
        if id(value) in met:
            continue
        met.add(id(value))
        key = walk.expressions.get(id(value), (None, ""))[1]
        if key in walk.attributes or key in walk.contents:
            reached[key] = value
        waiting += walk.attributes.get(key, {}).values()
        if isinstance(value, (tuple, list, dict)):
            waiting += value if isinstance(value, tuple) else contents_of(value)
    return reached


def take_edits(walk: Walk, value: Any) -> Iterator[str]:
    """Takes again what Python has changed in all that the value reaches, and gives those paths."""
    for key, each in reached_from(walk, value).items():
        if key in walk.attributes:
            before, now = walk.attributes[key], read_attributes(each)
            if gone := before.keys() - now.keys():
                raise UnsupportedError(f"deleting the attribute '{min(gone)}' is not supported yet")
            walk.attributes[key] = now
            for name, attribute in now.items():
                if name not in before or before[name] is not attribute:
                    walk.put("attributes", key, name, attribute)
                    yield f".{key}.{name}"
        if key in walk.contents:
            old, new = walk.contents[key], contents_of(each)
            if len(old) != len(new) or not all(map(operator.is_, old, new)):
                take_contents(walk, key, each)
                yield f".{key}[:]"
