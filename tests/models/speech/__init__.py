"""A Conformer speech recogniser."""

from .config import Activation, EncoderConfig, RecognizerConfig
from .recognizer import SpeechRecognizer

__all__ = ["Activation", "EncoderConfig", "RecognizerConfig", "SpeechRecognizer"]
