"""Errors at the user's lines, which Dynamo records in each node."""

import linecache
import re
from collections.abc import Callable
from pathlib import Path

import torch
from torch.fx import Node

from braze._errors import Error, Place, UnsupportedError

FILE_NAME = "<graph>"

_FRAME = re.compile(r'^  File "(.+)", line (\d+), in ', re.MULTILINE)


def refusal(message: str, node: Node | None = None) -> Error:
    return _placed(UnsupportedError(message), [] if node is None else [node, *node.users])


def relocated(error: Error, node_at: Callable[[int], Node | None]) -> Error:
    """Moves an error from the lines of the generated source."""
    nodes = [node_at(place.line) for place in error.places if place.file == FILE_NAME]
    return _placed(error, [node for node in nodes if node is not None])


def _placed(error: Error, nodes: list[Node]) -> Error:
    """At the first of the nodes that says where it came from."""
    if places := next(filter(None, map(_places_of, nodes)), None):
        error.places = places
        error._excerpt = "".join(
            f"\n{place.file}:{place.line}{': note: called here' if index else ''}\n    {place.text}"
            for index, place in enumerate(places)
        )
    return error


def _places_of(node: Node) -> list[Place]:
    """From the innermost, and without PyTorch's own unless there are no others."""
    places = [
        Place(file, int(line), 0, linecache.getline(file, int(line)).strip())
        for file, line in reversed(_FRAME.findall(node.stack_trace or ""))
    ]
    pytorch = Path(torch.__file__).parent
    return [place for place in places if not Path(place.file).is_relative_to(pytorch)] or places
