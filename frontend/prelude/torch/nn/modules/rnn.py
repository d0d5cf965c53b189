"""Recurrent layers and cells."""

from typing import Any

import torch
from torch import Tensor
from torch._support.recurrent import run_cell, run_layers
from torch.nn import init
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _new_parameter, _settings

# An LSTM's state is a pair, and the others' a tensor.
type State = Tensor | tuple[Tensor, Tensor]

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _plain_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"the nonlinearity must be 'tanh' or 'relu', not '{nonlinearity}'")
    return f"RNN_{nonlinearity.upper()}"


def _parts(hx: State) -> list[Tensor]:
    return [hx] if isinstance(hx, Tensor) else list(hx)


def _state(parts: list[Tensor]) -> State:
    return parts[0] if len(parts) == 1 else tuple(parts)


def _describe(layer: Module, **defaults: Any) -> str:
    changed = [name for name, value in defaults.items() if getattr(layer, name, value) != value]
    sizes = f"{layer.input_size}, {layer.hidden_size}"
    return f"{sizes}, {_settings(layer, changed)}" if changed else sizes


class RNNBase(Module):
    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if hidden_size < 1 or num_layers < 1:
            raise ValueError(f"{mode}: hidden_size and num_layers must be positive")
        if not 0 <= proj_size < (hidden_size if mode == "LSTM" else 1):
            raise ValueError(f"{mode}: only an LSTM takes a proj_size, and below its hidden_size")
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = float(dropout)
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            for suffix in ("", "_reverse") if bidirectional else ("",):
                self._all_weights.append([])
                for kind, sizes in self._weight_sizes(layer).items():
                    name = f"{kind}_l{layer}{suffix}"
                    setattr(self, name, _new_parameter(sizes, dtype))
                    self._all_weights[-1].append(name)
        self._flat_weights_names = [name for names in self._all_weights for name in names]
        self.reset_parameters()

    def _weight_sizes(self, layer: int) -> dict[str, tuple[int, ...]]:
        gates, output = _GATES[self.mode] * self.hidden_size, self.proj_size or self.hidden_size
        inputs = self.input_size if layer == 0 else output * (2 if self.bidirectional else 1)
        sizes = {"weight_ih": (gates, inputs), "weight_hh": (gates, output)}
        if self.bias:
            sizes["bias_ih"] = sizes["bias_hh"] = (gates,)
        if self.proj_size:
            sizes["weight_hr"] = (self.proj_size, self.hidden_size)
        return sizes

    def reset_parameters(self) -> None:
        init._uniform_by_fan(self.hidden_size, *self.parameters())

    def flatten_parameters(self) -> None:
        """The compiler packs the weights itself."""

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self) -> list[Tensor]:
        return [getattr(self, name) for name in self._flat_weights_names]

    def _run(
        self, x: Tensor, state: list[Tensor], batch_first: bool, is_present: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """An empty `state` stands for zeros."""
        if not state:
            widths = self.proj_size or self.hidden_size, self.hidden_size
            leading = len(self._all_weights), x.size(0 if batch_first else 1)
            state = [x.new_zeros((*leading, n)) for n in widths[: 2 if self.mode == "LSTM" else 1]]
        options = self.num_layers, self.dropout, self.training, self.bidirectional, batch_first
        return run_layers(self.mode.lower(), x, state, self._flat_weights, *options, is_present)

    def _run_packed(self, packed: Any, state: list[Tensor]) -> tuple[Any, State]:
        from torch.nn.utils.rnn import PackedSequence, _unpacked

        if not isinstance(packed, PackedSequence):
            raise TypeError(f"{self.mode}: expected a tensor, not a {type(packed).__name__}")
        x, is_present = _unpacked(packed)
        if packed.sorted_indices is not None:
            state = [part[:, packed.sorted_indices] for part in state]
        output, *state = self._run(x, state, False, is_present)
        if packed.unsorted_indices is not None:
            state = [part[:, packed.unsorted_indices] for part in state]
        return PackedSequence(output[is_present], *packed[1:]), _state(state)

    def forward(self, input: Tensor, hx: State | None = None) -> tuple[Tensor, State]:
        state = [] if hx is None else _parts(hx)
        if not isinstance(input, Tensor):
            return self._run_packed(input, state)
        if input.dim() != 2:
            output, *state = self._run(input, state, self.batch_first)
            return output, _state(state)
        output, *state = self._run(input.unsqueeze(1), [part.unsqueeze(1) for part in state], False)
        return output.squeeze(1), _state([part.squeeze(1) for part in state])

    def extra_repr(self) -> str:
        return _describe(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )


class RNN(RNNBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        mode = _plain_mode(nonlinearity)
        super().__init__(mode, input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


class GRU(RNNBase):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class RNNCellBase(Module):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        gates = num_chunks * hidden_size
        self.weight_ih = _new_parameter((gates, input_size), dtype)
        self.weight_hh = _new_parameter((gates, hidden_size), dtype)
        self.register_parameter("bias_ih", _new_parameter((gates,), dtype, bias))
        self.register_parameter("bias_hh", _new_parameter((gates,), dtype, bias))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init._uniform_by_fan(self.hidden_size, *self.parameters())

    def _step(self, mode: str, input: Tensor, hx: State | None) -> State:
        if hx is None:
            zeros = input.new_zeros((*input.shape[:-1], self.hidden_size))
            hx = (zeros, zeros) if mode == "LSTM" else zeros
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        if input.dim() != 1:
            return _state(run_cell(mode.lower(), input, _parts(hx), *weights))
        state = [part.unsqueeze(0) for part in _parts(hx)]
        state = run_cell(mode.lower(), input.unsqueeze(0), state, *weights)
        return _state([part.squeeze(0) for part in state])

    def extra_repr(self) -> str:
        return _describe(self, bias=True, nonlinearity="tanh")


class RNNCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        **factory: Any,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, **factory)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(_plain_mode(self.nonlinearity), input, hx)


class LSTMCell(RNNCellBase):
    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, **factory: Any
    ) -> None:
        super().__init__(input_size, hidden_size, bias, _GATES["LSTM"], **factory)

    def forward(self, input: Tensor, hx: State | None = None) -> State:
        return self._step("LSTM", input, hx)


class GRUCell(RNNCellBase):
    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, **factory: Any
    ) -> None:
        super().__init__(input_size, hidden_size, bias, _GATES["GRU"], **factory)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("GRU", input, hx)
