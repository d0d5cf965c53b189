"""A speech recogniser assembled from the package beside this file."""

import logging

from speech import Activation, EncoderConfig, RecognizerConfig, SpeechRecognizer

logging.basicConfig(level=logging.WARNING)

model = SpeechRecognizer(
    RecognizerConfig(
        encoder=EncoderConfig(input_dim=8, model_dim=16, activation=Activation("swish")),
        alphabet=("<blank>", *"abcde "),
    )
)
