"""Recurrent cells, and stacks of them run over a sequence."""

from collections.abc import Callable, Sequence

from _braze import sizes_of, static

import torch
from torch import Tensor
from torch._support.common import operator, rank_of, same_sizes
from torch.nn.functional._dropout import dropout as drop
from torch.nn.functional._linear import linear

# The hidden state, and an LSTM's cell state.
type State = Sequence[Tensor]

# A step makes the next state from the projections of the input and of the hidden state.
type Step = Callable[[Tensor, Tensor, State], State]


def _tanh_step(given: Tensor, recalled: Tensor, state: State) -> State:
    return ((given + recalled).tanh(),)


def _relu_step(given: Tensor, recalled: Tensor, state: State) -> State:
    return ((given + recalled).relu(),)


def _gru_step(given: Tensor, recalled: Tensor, state: State) -> State:
    given, recalled = given.chunk(3, 1), recalled.chunk(3, 1)
    reset = (given[0] + recalled[0]).sigmoid()
    update = (given[1] + recalled[1]).sigmoid()
    candidate = (given[2] + reset * recalled[2]).tanh()
    return ((state[0] - candidate) * update + candidate,)


def _lstm_step(given: Tensor, recalled: Tensor, state: State) -> State:
    admit, forget, candidate, emit = (given + recalled).chunk(4, 1)
    cell = forget.sigmoid() * state[1] + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell


# Each kind's step, and how many gates it has.
_KINDS: dict[str, tuple[Step, int]] = {
    "rnn_tanh": (_tanh_step, 1),
    "rnn_relu": (_relu_step, 1),
    "gru": (_gru_step, 3),
    "lstm": (_lstm_step, 4),
}


def _require_state(kind: str, state: State, leading: tuple[int, ...], w_hh: Tensor) -> None:
    if len(state) != (2 if kind == "lstm" else 1):
        raise RuntimeError(f"{kind}: a state of {len(state)} tensors is not valid")
    gates, hidden = sizes_of(w_hh)
    for part, width in zip(state, (hidden, gates // _KINDS[kind][1])):
        if not same_sizes(sizes_of(part), (*leading, width)):
            raise RuntimeError(
                f"{kind}: expected a state of shape {[*leading, width]}, but got {list(part.shape)}"
            )


@operator
def run_cell(
    kind: str,
    input: Tensor,
    state: State,
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
) -> State:
    if rank_of(input) != 2:
        raise RuntimeError(f"{kind}_cell: expected a matrix, but got shape {list(input.shape)}")
    _require_state(kind, state, sizes_of(input)[:1], w_hh)
    return _KINDS[kind][0](linear(input, w_ih, b_ih), linear(state[0], w_hh, b_hh), state)


def _run_direction(
    step: Step,
    x: Tensor,
    state: State,
    weights: Sequence[Tensor],
    backwards: bool,
    is_present: Tensor | None,
) -> tuple[Tensor, State]:
    """`weights` holds the two matrices, then the biases if any, then a projection if any."""
    b_ih, b_hh = weights[2:4] if len(weights) >= 4 else (None, None)
    given = linear(x, weights[0], b_ih)
    steps = sizes_of(x)[0]
    outputs = []
    for t in range(steps):
        now = steps - 1 - t if backwards else t
        new = step(given[now], linear(state[0], weights[1], b_hh), state)
        if len(weights) % 2 == 1:
            new = linear(new[0], weights[-1]), new[1]
        if is_present is not None:
            new = tuple(torch.where(is_present[now, :, None], a, b) for a, b in zip(new, state))
        state = new
        outputs.append(state[0])
    output = torch.stack(outputs)
    return output.flip(0) if backwards else output, state


@operator
def run_layers(
    kind: str,
    input: Tensor,
    initial: State,
    params: Sequence[Tensor],
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
    is_present: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """The last layer's outputs, then each part of the final state, stacked as `initial` is.

    The state passes unchanged over the [steps, batch] where `is_present` is false.
    """
    if rank_of(input) != 3:
        raise RuntimeError(f"{kind}: expected 3 dimensions, but got shape {list(input.shape)}")
    x = input.transpose(0, 1) if static(batch_first) else input
    if sizes_of(x)[0] == 0:
        raise RuntimeError(f"{kind}: the sequence is empty")
    directions = 2 if static(bidirectional) else 1
    runs = static(num_layers) * directions
    if runs < 1 or len(params) % runs != 0 or not 2 <= len(params) // runs <= 5:
        raise RuntimeError(f"{kind}: {len(params)} parameters do not fit {num_layers} layers")
    step, each = _KINDS[kind][0], len(params) // runs
    _require_state(kind, initial, (runs, sizes_of(x)[1]), params[1])
    finals = []
    for first in range(0, runs, directions):
        if first > 0:
            x = drop(x, dropout, train)
        outputs = []
        for run in range(first, first + directions):
            state = tuple(part[run] for part in initial)
            weights = params[run * each : (run + 1) * each]
            output, state = _run_direction(step, x, state, weights, run > first, is_present)
            outputs.append(output)
            finals.append(state)
        x = torch.cat(outputs, 2) if bidirectional else outputs[0]
    return x.transpose(0, 1) if batch_first else x, *[torch.stack(part) for part in zip(*finals)]
