"""`torch.random`: generators. A generator's state is its seed, and how many keys it has given."""

from contextlib import ContextDecorator
from typing import Any

from _braze import constant, is_instance, random_key, runtime

from torch._support.common import Tensor, int64, uint8

_DEFAULT_SEED = 67280421310721


def _mixed(bits: Tensor) -> Tensor:
    """SplitMix64's finaliser, as the runtime has it. The masks make the shifts logical."""
    for shift, factor in (30, -0x40A7B892E31B1A47), (27, -0x6B2FB644ECCEEE15), (31, 1):
        bits = (bits ^ (bits >> shift & (1 << 64 - shift) - 1)) * factor
    return bits


class Generator:
    def __init__(self, device: Any = "cpu") -> None:
        self._state = constant(int64, (2,), (_DEFAULT_SEED, 0))

    device = property(lambda self: self._read().device)

    def _read(self) -> Tensor:
        return self._state.clone()

    def _write(self, state: Tensor) -> None:
        self._state.copy_(state)

    def _key(self) -> Tensor:
        """The key that the default generator would give from the same state."""
        self._state[1] += 1
        return _mixed(_mixed(self._state[0]) + self._state[1] * -0x61C8864680B583EB)

    def manual_seed(self, seed: int) -> "Generator":
        self._write(constant(int64, (2,), (int(seed), 0)))
        return self

    def seed(self) -> int:
        return self.manual_seed(random_key().item() & ~(-1 << 63)).initial_seed()

    def initial_seed(self) -> int:
        return self._read()[0].item()

    def get_state(self) -> Tensor:
        return self._read().view(uint8)

    def set_state(self, new_state: Tensor) -> "Generator":
        if not is_instance(new_state, Tensor) or new_state.shape != (16,):
            raise RuntimeError("set_state: expected what get_state gives")
        self._write(new_state.clone().view(int64))
        return self


class _DefaultGenerator(Generator):
    """Its state belongs to the runtime."""

    def __init__(self) -> None:
        pass

    def _read(self) -> Tensor:
        return constant(int64, (2,), (runtime("random.initial_seed"), runtime("random.draws")))

    def _write(self, state: Tensor) -> None:
        runtime("random.seed", state[0].item(), state[1].item())

    def _key(self) -> Tensor:
        return random_key()

    def manual_seed(self, seed: int) -> Generator:
        runtime("random.seed", int(seed))
        return self


default_generator = _DefaultGenerator()
manual_seed = default_generator.manual_seed
seed = default_generator.seed
initial_seed = default_generator.initial_seed
get_rng_state = default_generator.get_state


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


class fork_rng(ContextDecorator):
    def __init__(self, devices: Any = None, enabled: bool = True, **options: Any) -> None:
        self._enabled = enabled

    def __enter__(self) -> None:
        self._state = default_generator._read()

    def __exit__(self, *exception: Any) -> None:
        if self._enabled:
            default_generator._write(self._state)
