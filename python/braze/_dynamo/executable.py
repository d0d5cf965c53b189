"""What Dynamo calls in place of a graph."""

import logging
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.fx import GraphModule

from braze._crossing import Helper
from braze._dynamo.analysis import Analysis
from braze._dynamo.errors import FILE_NAME, relocated
from braze._dynamo.source import ENTRY, Source, with_storage
from braze._dynamo.variants import Variants
from braze._errors import Error
from braze._exports import Exports
from braze._native import Model
from braze._program import Program
from braze._watch import address_of, announce_write, borrow, watch

_log = logging.getLogger("braze")


class _Plan(NamedTuple):
    """A choice of the inputs that are constants. Other threads see it change as a whole."""

    frozen: list[int]
    source: Source
    variants: Variants


class Executable:
    def __init__(self, module: GraphModule, threads: int, freezes_weights: bool) -> None:
        self._module = module
        self._threads = threads
        self._analysis = Analysis(module)
        self._plan = self._plan_for(self._analysis.weights if freezes_weights else [])
        self._compiling = threading.Lock()

    def prepare(self, arguments: Sequence[Any]) -> None:
        inputs = (*arguments, *self._analysis.own_tensors)
        model, source = self._code_for(inputs)
        try:
            model.prepare(("", self._passed(inputs, source, seed=0), {}), Helper)
        except Error as error:
            raise relocated(error, source.node_at) from None

    def __call__(self, *arguments: Any) -> list[Any]:
        analysis = self._analysis
        inputs = (*arguments, *analysis.own_tensors)
        for position in analysis.written:
            announce_write(inputs[position])
        model, source = self._code_for(inputs)
        seed = int(torch.empty((), dtype=torch.int64).random_()) if analysis.is_random else 0
        try:
            results = list(model.access("", self._passed(inputs, source, seed), {}, Helper))
        except Error as error:
            raise relocated(error, source.node_at) from None

        if analysis.final_grad_mode is not None:
            torch.set_grad_enabled(analysis.final_grad_mode)
        for alias in analysis.aliases:
            base = inputs[alias.of]
            results[alias.result] = (
                base if alias.is_same_object else _as_view(results[alias.result], base.detach())
            )
        return results

    def _passed(self, inputs: Sequence[Any], source: Source, seed: int) -> tuple[Any, ...]:
        values = [inputs[position] for position in source.passed]
        if torch.is_grad_enabled():  # The analysis has shown that no gradient is lost.
            values = [x.detach() if isinstance(x, Tensor) else x for x in values]
        for position in self._analysis.whole:
            index = source.passed.index(position)
            values[index] = with_storage(values[index])
        return (*values, seed) if self._analysis.is_random else tuple(values)

    def _code_for(self, inputs: Sequence[Any]) -> tuple[Model, Source]:
        frozen, source, variants = self._plan
        model = variants.find([inputs[position] for position in frozen])
        if model is not None:
            return model, source
        with self._compiling:
            self._thaw(inputs)
            frozen, source, variants = self._plan
            weights = [inputs[position] for position in frozen]
            model = variants.find(weights) or self._load(weights)
            return model, source

    def _thaw(self, inputs: Sequence[Any]) -> None:
        """Watches the weights, and makes arguments of those that cannot stay constants."""
        frozen, _, variants = self._plan
        weights = [inputs[position] for position in frozen]
        written = {inputs[position].untyped_storage() for position in self._analysis.written}
        exports = Exports()
        thawed = {
            index
            for index, weight in enumerate(weights)
            if weight.untyped_storage() in written or not watch(weight, exports)
        }
        thawed |= variants.restless(weights)
        if thawed:
            names = [self._analysis.inputs[frozen[index]].name for index in sorted(thawed)]
            _log.info("These weights are no longer constants: %s", ", ".join(names))
            self._plan = self._plan_for([x for i, x in enumerate(frozen) if i not in thawed])
            variants.clear()

    def _plan_for(self, frozen: list[int]) -> _Plan:
        source = Source(self._module, self._analysis, set(frozen))
        _log.debug("The source of a graph:\n%s", source.text)
        return _Plan(frozen, source, Variants())

    def _load(self, weights: list[Tensor]) -> Model:
        frozen, source, variants = self._plan
        names = [self._analysis.inputs[position].name for position in frozen]
        constants = dict(zip(names, map(borrow, weights), strict=True))
        program = Program(FILE_NAME, source.text, ENTRY, self._threads, constants=constants)
        model = Model(program, Helper, False, None)
        variants.add(weights, model)
        return model


def _as_view(result: Tensor, base: Tensor) -> Tensor:
    """Has PyTorch know that a result lies in an input's storage, if it does."""
    storage = base.untyped_storage()
    start = address_of(base) - base.storage_offset() * base.itemsize
    offset = address_of(result) - start
    if result.numel() == 0 or not 0 <= offset < storage.nbytes():
        return result
    layout = result.shape, result.stride()
    if result.dtype == base.dtype and not base.is_conj() and not base.is_neg():
        return base.as_strided(*layout, offset // result.itemsize)
    return result.new_empty(0).set_(storage, offset // result.itemsize, *layout)
