"""Validated, immutable settings."""

from __future__ import annotations

import dataclasses
import enum
from typing import ClassVar, Dict, Tuple, Type

from torch import nn


@enum.unique
class Activation(str, enum.Enum):
    RELU = "relu"
    SWISH = "swish"

    def build(self) -> nn.Module:
        classes: Dict[Activation, Type[nn.Module]] = {
            Activation.RELU: nn.ReLU,
            Activation.SWISH: nn.SiLU,
        }
        return classes[self]()


class SearchStrategy(enum.Enum):
    GREEDY = enum.auto()
    BEAM = enum.auto()


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    input_dim: int = 80
    model_dim: int = 256
    num_heads: int = 2
    num_layers: int = 2
    kernel_size: int = 5
    dropout: float = dataclasses.field(default=0.1, metadata={"help": "Dropout probability."})
    activation: Activation = Activation.RELU

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, int) and value <= 0:
                raise ValueError(f"{type(self).__name__}.{field.name} must be positive: {value!r}")


@dataclasses.dataclass(frozen=True)
class RecognizerConfig:
    BLANK_INDEX: ClassVar[int] = 0

    alphabet: Tuple[str, ...]
    encoder: EncoderConfig = dataclasses.field(default_factory=EncoderConfig)
    beam_width: int = 3
