"""The recogniser: an encoder, a projection onto the alphabet, and a search."""

import logging
from typing import Dict, List, Union

import torch
from torch import Tensor, nn

from .config import RecognizerConfig, SearchStrategy
from .encoder import ConformerEncoder, EncoderOutput
from .search import BeamDecoder, Decoder, GreedyDecoder, Hypothesis

_LOGGER = logging.getLogger(__name__)


class SpeechRecognizer(nn.Module):
    def __init__(self, config: RecognizerConfig) -> None:
        super().__init__()
        self.encoder = ConformerEncoder(config.encoder)
        self.projection = nn.Linear(config.encoder.model_dim, len(config.alphabet))
        self._decoders: Dict[SearchStrategy, Decoder] = {
            SearchStrategy.GREEDY: GreedyDecoder(config),
            SearchStrategy.BEAM: BeamDecoder(config),
        }
        _LOGGER.info("Built %s from %r.", self.__class__.__name__, config)

    def forward(self, features: Tensor, lengths: Tensor) -> EncoderOutput:
        encoded: EncoderOutput = self.encoder(features, lengths)
        _LOGGER.debug("Encoded a batch of shape %s.", tuple(encoded.frames.shape))
        return EncoderOutput(self.projection(encoded.frames).log_softmax(dim=-1), encoded.lengths)

    def transcribe(
        self, features: Tensor, lengths: Tensor, strategy: Union[str, SearchStrategy] = "greedy"
    ) -> List[Hypothesis]:
        if not isinstance(strategy, SearchStrategy):
            try:
                strategy = SearchStrategy[strategy.upper()]
            except KeyError as error:
                raise ValueError(f"Choose from {[s.name for s in SearchStrategy]}.") from error
        with torch.no_grad():
            return self._decoders[strategy](*self(features, lengths))
