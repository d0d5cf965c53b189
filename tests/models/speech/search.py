"""Decoders for connectionist temporal classification."""

import abc
from typing import List, NamedTuple

import torch
from torch import Tensor

from . import config as settings


class Hypothesis(NamedTuple):
    tokens: Tensor
    score: Tensor


class Decoder(abc.ABC):
    def __init__(self, config: settings.RecognizerConfig) -> None:
        self._config = config

    @abc.abstractmethod
    def _search(self, log_probs: Tensor) -> Hypothesis:
        """Returns the best alignment of one utterance, with a token for each frame."""

    def __call__(self, log_probs: Tensor, lengths: Tensor) -> List[Hypothesis]:
        results: List[Hypothesis] = []
        for utterance, length in zip(log_probs, lengths.tolist()):
            best = self._search(utterance[:length])
            tokens = torch.unique_consecutive(best.tokens)
            results.append(best._replace(tokens=tokens[tokens != self._config.BLANK_INDEX]))
        return results


class GreedyDecoder(Decoder):
    def _search(self, log_probs: Tensor) -> Hypothesis:
        best = log_probs.max(dim=-1)
        return Hypothesis(tokens=best.indices, score=best.values.sum())


class BeamDecoder(Decoder):
    SWITCH_PENALTY: float = 0.25

    def _search(self, log_probs: Tensor) -> Hypothesis:
        num_frames, num_tokens = log_probs.shape
        scores, first = log_probs[0].topk(self._config.beam_width)
        paths = first.unsqueeze(1)
        for index in range(1, num_frames):
            switches = torch.arange(num_tokens).ne(paths[:, -1:])
            candidates = scores[:, None] + log_probs[index] - self.SWITCH_PENALTY * switches
            scores, flat = candidates.view(-1).topk(k=self._config.beam_width)
            paths = torch.cat([paths[flat // num_tokens], (flat % num_tokens)[:, None]], dim=1)
        return Hypothesis(tokens=paths[0], score=scores[0])
