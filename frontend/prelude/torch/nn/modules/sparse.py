"""Tables of vectors, looked up by index."""

from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.modules.module import Module
from torch.nn.modules.utils import _new_parameter, _settings
from torch.nn.parameter import Parameter


class _Table(Module):
    def _make_table(
        self,
        rows: int,
        width: int,
        padding_idx: int | None,
        weight: Tensor | None,
        dtype: torch.dtype | None,
    ) -> None:
        if padding_idx is not None and not -rows <= padding_idx < rows:
            raise ValueError(f"padding_idx {padding_idx} is outside the {rows} rows")
        self.num_embeddings = rows
        self.embedding_dim = width
        self.padding_idx = None if padding_idx is None else padding_idx % rows
        if weight is None:
            self.weight = _new_parameter((rows, width), dtype)
            self.reset_parameters()
        elif list(weight.shape) == [rows, width]:
            self.weight = Parameter(weight)
        else:
            raise ValueError(f"expected a weight of {[rows, width]}, not {list(weight.shape)}")

    def reset_parameters(self) -> None:
        self.weight.normal_()
        self._fill_padding_idx_with_zero()

    def _fill_padding_idx_with_zero(self) -> None:
        if self.padding_idx is not None:
            self.weight[self.padding_idx].fill_(0)

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *args: Any, **options: Any
    ) -> Self:
        if embeddings.dim() != 2:
            raise ValueError(f"the embeddings must be a matrix, not {list(embeddings.shape)}")
        table = cls(*embeddings.shape, *args, _weight=embeddings, **options)
        return table.requires_grad_(not freeze)

    def extra_repr(self) -> str:
        given = [name for name in ("padding_idx", "max_norm") if getattr(self, name) is not None]
        sizes = f"{self.num_embeddings}, {self.embedding_dim}"
        return f"{sizes}, {_settings(self, given)}" if given else sizes


class Embedding(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.sparse = sparse
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, dtype)
        self.weight.requires_grad = not _freeze

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self.padding_idx, self.max_norm, self.norm_type)


class EmbeddingBag(_Table):
    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.max_norm = max_norm
        self.norm_type = norm_type
        self.scale_grad_by_freq = scale_grad_by_freq
        self.mode = mode
        self.sparse = sparse
        self.include_last_offset = include_last_offset
        self._make_table(num_embeddings, embedding_dim, padding_idx, _weight, dtype)

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        return F.embedding_bag(
            input,
            self.weight,
            offsets,
            self.max_norm,
            self.norm_type,
            mode=self.mode,
            per_sample_weights=per_sample_weights,
            include_last_offset=self.include_last_offset,
            padding_idx=self.padding_idx,
        )

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, mode={self.mode!r}"
