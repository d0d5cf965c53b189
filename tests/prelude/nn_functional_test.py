"""torch.nn.functional on small cases. Every assertion holds in PyTorch too."""

import torch
import torch.nn.functional as F
from torch import nn


def ramp(*sizes):
    return torch.arange(torch.Size(sizes).numel()).view(sizes).mul(1.7).sin()


def close(a, b):
    return a.shape == b.shape and torch.allclose(a, b, atol=1e-5)


def test_transposed_convolution_is_the_adjoint():
    # The stride divides the kernel in the first two, and does not in the others.
    for taps, stride, padding, dilation in (4, 2, 1, 1), (3, 3, 0, 1), (3, 2, 1, 1), (2, 2, 1, 2):
        x, weight = ramp(1, 4, 10), ramp(6, 2, taps)
        y = F.conv1d(x, weight, None, stride, padding, dilation, 2)
        extra = (10 + 2 * padding - (taps - 1) * dilation - 1) % stride
        back = F.conv_transpose1d(y, weight, None, stride, padding, extra, 2, dilation)
        assert close((back * x).mean(), (y * y).sum() / x.numel())


def test_pooling_windows_overhang_and_overlap():
    x = torch.tensor([[3.0, 1, 4, 4, 5]])
    values, indices = F.max_pool1d(x, 2, ceil_mode=True, return_indices=True)
    assert (values.tolist(), indices.tolist()) == ([[3, 4, 5]], [[0, 2, 4]])
    assert F.avg_pool1d(x, 2, 2, 1, count_include_pad=False).tolist() == [[3, 2.5, 4.5]]
    assert F.adaptive_avg_pool1d(x, 3).tolist() == [[2, 3, 4.5]]


def test_padding_modes():
    x = torch.tensor([[1.0, 2, 3]])
    assert F.pad(x, (2, -1), value=9).tolist() == [[9, 9, 1, 2]]
    assert F.pad(x, (2, 1), "reflect").tolist() == [[3, 2, 1, 2, 3, 2]]
    assert F.pad(x, (2, 1), "replicate").tolist() == [[1, 1, 1, 2, 3, 3]]
    assert F.pad(x, (2, 1), "circular").tolist() == [[2, 3, 1, 2, 3, 1]]


def test_interpolation_places_its_samples():
    x = torch.tensor([[[0.0, 4]]])
    assert F.interpolate(x, scale_factor=2).tolist() == [[[0, 0, 4, 4]]]
    assert F.interpolate(x, 4, mode="linear").tolist() == [[[0, 1, 3, 4]]]
    assert F.interpolate(x, 3, mode="linear", align_corners=True).tolist() == [[[0, 2, 4]]]
    image = ramp(1, 2, 3, 4)
    grid = F.affine_grid(torch.eye(2, 3)[None], (1, 2, 5, 6), False)
    sampled = F.grid_sample(image, grid, "bicubic", "border", False)
    assert close(sampled, F.interpolate(image, (5, 6), mode="bicubic"))


def test_a_convolution_keeps_channels_innermost():
    y = F.conv2d(ramp(2, 5, 5, 3).permute(0, 3, 1, 2), ramp(4, 3, 2, 2))
    assert y.permute(0, 2, 3, 1).is_contiguous()


def test_a_query_with_no_keys_attends_to_nothing():
    x = ramp(1, 2, 4)
    y = F.scaled_dot_product_attention(x, x, x, torch.tensor([[False, False], [False, True]]))
    assert close(y, x * torch.tensor([[0], [1]]))


def test_an_lstm_is_its_cell_repeated():
    layer, cell, x = nn.LSTM(2, 3), nn.LSTMCell(2, 3), ramp(4, 1, 2)
    cell.load_state_dict({name[:-3]: value for name, value in layer.state_dict().items()})
    state = None
    for step in x:
        state = cell(step, state)
    output, (_, memory) = layer(x)
    assert close(output[-1], state[0]) and close(memory[0], state[1])


def test_a_packed_sequence_ends_at_its_length():
    layer, x = nn.GRU(2, 3, bidirectional=True), ramp(3, 2, 2)
    packed, hidden = layer(nn.utils.rnn.pack_padded_sequence(x, [2, 3], enforce_sorted=False))
    output, lengths = nn.utils.rnn.pad_packed_sequence(packed)
    alone, hidden_alone = layer(x[:2, 0])
    assert lengths.tolist() == [2, 3]
    assert close(output[:2, 0], alone) and close(hidden[:, 0], hidden_alone)


def test_batch_norm_tracks_statistics_while_training():
    layer = nn.BatchNorm1d(1, momentum=0.5)
    assert close(layer(torch.tensor([[1.0], [5.0]])), torch.tensor([[-1.0], [1.0]]))
    assert (layer.running_mean.item(), layer.running_var.item()) == (1.5, 4.5)


def test_orthogonal_rows_are_orthonormal():
    for columns in 6, 9:
        weight = nn.init.orthogonal_(torch.empty(6, columns), gain=2)
        assert close(weight @ weight.t(), 4 * torch.eye(6))


@torch.no_grad()
def main():
    test_transposed_convolution_is_the_adjoint()
    test_pooling_windows_overhang_and_overlap()
    test_padding_modes()
    test_interpolation_places_its_samples()
    test_a_convolution_keeps_channels_innermost()
    test_a_query_with_no_keys_attends_to_nothing()
    test_an_lstm_is_its_cell_repeated()
    test_a_packed_sequence_ends_at_its_length()
    test_batch_norm_tracks_statistics_while_training()
    test_orthogonal_rows_are_orthonormal()
