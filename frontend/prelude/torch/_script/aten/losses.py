"""The losses, whose reduction is an int."""

from collections.abc import Callable
from typing import Any

from _braze import static

from torch import Tensor
from torch.nn import functional as F

_REDUCTIONS = "none", "mean", "sum"


def _loss(name: str, tensors: int, parameters: str) -> Callable[..., Tensor]:
    """`parameters` names what follows the tensors that come first."""

    def loss(*args: Any, **keywords: Any) -> Tensor:
        keywords.update(zip(parameters.split(), args[tensors:]))
        keywords["reduction"] = _REDUCTIONS[static(keywords.get("reduction", 1))]
        return getattr(F, name)(*args[:tensors], **keywords)

    return loss


nll_loss = nll_loss2d = nll_loss_nd = _loss("nll_loss", 2, "weight reduction ignore_index")
cross_entropy_loss = _loss("cross_entropy", 2, "weight reduction ignore_index label_smoothing")
binary_cross_entropy = _loss("binary_cross_entropy", 2, "weight reduction")
binary_cross_entropy_with_logits = _loss(
    "binary_cross_entropy_with_logits", 2, "weight pos_weight reduction"
)
ctc_loss = _loss("ctc_loss", 4, "blank reduction zero_infinity")
kl_div = _loss("kl_div", 2, "reduction")
poisson_nll_loss = _loss("poisson_nll_loss", 2, "log_input full eps reduction")
l1_loss = _loss("l1_loss", 2, "reduction")
mse_loss = _loss("mse_loss", 2, "reduction")
smooth_l1_loss = _loss("smooth_l1_loss", 2, "reduction beta")
huber_loss = _loss("huber_loss", 2, "reduction delta")
soft_margin_loss = _loss("soft_margin_loss", 2, "reduction")
multi_margin_loss = _loss("multi_margin_loss", 2, "p margin weight reduction")
multilabel_margin_loss = _loss("multilabel_margin_loss", 2, "reduction")
margin_ranking_loss = _loss("margin_ranking_loss", 3, "margin reduction")
hinge_embedding_loss = _loss("hinge_embedding_loss", 2, "margin reduction")
cosine_embedding_loss = _loss("cosine_embedding_loss", 3, "margin reduction")
triplet_margin_loss = _loss("triplet_margin_loss", 3, "margin p eps swap reduction")
