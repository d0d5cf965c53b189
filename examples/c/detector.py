"""A streaming detector, built as voice detectors are, with untrained weights. See stream.c."""

import torch
from torch import Tensor, nn

CONTEXT = 64
WINDOW = 256
FEATURES = 64


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(WINDOW))
        self.convolution = nn.Conv1d(WINDOW // 2 + 1, FEATURES, kernel_size=3)
        self.cell = nn.LSTMCell(FEATURES, FEATURES)
        self.head = nn.Linear(FEATURES, 1)
        self.context = torch.zeros(1, CONTEXT)
        self.state = (torch.zeros(1, FEATURES), torch.zeros(1, FEATURES))

    def forward(self, chunk: Tensor) -> tuple[Tensor, Tensor]:
        """A probability and a vector of features, for the next samples of a stream."""
        signal = torch.cat([self.context, chunk], dim=1)
        self.context = signal[..., -CONTEXT:]
        spectrum = torch.stft(signal, WINDOW, WINDOW // 2, window=self.window, return_complex=True)
        features = self.convolution(spectrum.abs()).relu().mean(dim=2)
        self.state = self.cell(features, self.state)
        hidden = self.state[0]
        return self.head(hidden).sigmoid(), hidden


model = Detector()
