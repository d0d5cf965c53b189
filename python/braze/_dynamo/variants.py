"""The compiled forms of one graph. Weights are built into each, so each set of them has its own.

Dynamo passes weights as arguments, and shares a graph among all modules that look alike.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from braze._native import Model
from braze._watch import Snapshot, address_of

# Code that is called fewer times than this before a weight changes was not worth compiling.
_WORTHWHILE_CALLS = 100
# How many such compilations a weight may cause, for each module that shares the graph.
_MOST_WASTED = 3
_MOST_VARIANTS = 64


@dataclass
class _Variant:
    model: Model
    snapshot: Snapshot
    calls_to_pay_off: int = _WORTHWHILE_CALLS


class Variants:
    def __init__(self) -> None:
        self._by_addresses: dict[tuple[int, ...], _Variant] = {}
        self._short_lived: list[Snapshot] = []
        self._wasted = defaultdict[int, float](float)

    def find(self, weights: Sequence[Tensor]) -> Model | None:
        variant = self._by_addresses.get(tuple(map(address_of, weights)))
        if variant is None or not variant.snapshot.matches(weights):
            return None
        variant.calls_to_pay_off -= 1
        return variant.model

    def add(self, weights: Sequence[Tensor], model: Model) -> None:
        """Keeps the model until one of its weights dies or is found to have changed."""
        addresses = tuple(map(address_of, weights))

        def drop() -> None:
            variant = self._by_addresses.get(addresses)
            if variant is not None and variant.snapshot.losses():
                self._by_addresses.pop(addresses, None)
                if variant.calls_to_pay_off > 0:
                    self._short_lived.append(variant.snapshot)

        self._by_addresses[addresses] = _Variant(model, Snapshot(weights, drop))

    def restless(self, weights: Sequence[Tensor]) -> set[int]:
        """The indices of the weights that vary too much to compile for these as well."""
        short_lived, self._short_lived = self._short_lived, []
        living = list(self._by_addresses)
        for index in {index for snapshot in short_lived for index in snapshot.losses()}:
            self._wasted[index] += 1 / (len(living) + 1)
        restless = {index for index, count in self._wasted.items() if count >= _MOST_WASTED}
        if len(living) >= _MOST_VARIANTS:
            for index, address in enumerate(map(address_of, weights)):
                if any(addresses[index] != address for addresses in living):
                    restless.add(index)
        return restless

    def clear(self) -> None:
        self._by_addresses.clear()
