"""Matrix products and convolutions, at sizes that fill no tile evenly."""

import torch
import torch.nn.functional as F


def noise(*sizes, dtype=torch.float32):
    return (torch.rand(*sizes) - 0.5).to(dtype)


def late(size):
    """A size that only the run knows."""
    return int(torch.rand(1).item() * 0.5 + size)


def sampled(x):
    """Few numbers to print, to which every element adds."""
    return x.float().abs().sum(-1), x.float().abs().sum(-2), x[..., -3:, -5:]


FILTERS, SHIFT = torch.linspace(-1, 1, 20 * 8 * 9).sin().view(20, 8, 3, 3), torch.arange(20) / 9
TABLE = torch.linspace(0, 99, 40 * 24).cos().view(40, 24)


def case_each_layout_of_each_operand():
    a, b, c, d = noise(36, 44), noise(44, 36), noise(44, 20), noise(20, 44)
    return a @ c, a @ d.T, b.T @ c, b.T @ d.T


def case_no_vectors_and_a_transposed_result():
    x, y = noise(3, 19, 23), noise(3, 23, 35)
    return x @ y, (x @ y * 2).mT.contiguous()


def case_the_largest_tiles_with_an_epilogue():
    x, weight, bias = noise(2, 630, 24), noise(1276, 24), noise(1276)
    return sampled(F.relu(F.linear(x, weight, bias)))


def case_slices_of_one_buffer():
    x = noise(50, 100)
    return x[3:, 8:40] @ x[:32, 64:], x[:, 1:34] @ x[:33, 2::3]


def case_few_rows_or_columns():
    x, weight = noise(3, 700), noise(52, 700)
    return x[:1] @ weight.T, x @ weight.view(700, 52), weight @ x[0]


def case_few_results_of_a_long_depth():
    x, y = noise(5, 9001), noise(9001, 6)
    return x @ y, x.half() @ y.half()


def case_doubles():
    x, y = torch.rand(33, 30, dtype=torch.float64), torch.rand(30, 18, dtype=torch.float64)
    return x @ y, y.T @ x.T + 1


def case_sizes_that_only_the_run_knows():
    return [noise(late(2), late(21), late(k)) @ noise(late(k), late(13)) for k in (37, 0)]


def case_infinities_stay_in_their_rows():
    x, y = noise(20, 21), noise(21, 18)
    x[19, 20], y[0, 17] = float("inf"), float("nan")
    return x @ y


def case_a_product_of_constants():
    return TABLE @ TABLE.T + noise(40), F.conv2d(FILTERS, FILTERS, padding=1) + noise(3)


def case_tensor_cores_in_each_layout():
    a, b = noise(40, 72, dtype=torch.float16), noise(72, 24, dtype=torch.float16)
    return a @ b, b.T @ a.T + 1, a.view(72, 40).T @ b.view(24, 72).T, a[:1, 1:] @ b[1:].repeat(1, 3)


def case_tensor_cores_with_large_tiles():
    x, weight = noise(108, 60, 32, dtype=torch.bfloat16), noise(108, 32, 64, dtype=torch.bfloat16)
    return sampled(x @ weight)


def case_padded_convolutions_in_a_row():
    x = F.relu(F.conv2d(noise(2, 8, 9, 7), FILTERS, SHIFT, padding=1))
    return F.conv2d(x, FILTERS.view(8, 20, 3, 3), stride=2, padding=(2, 1), dilation=(2, 1))


def case_groups_and_other_ranks():
    line = F.conv1d(noise(2, 12, late(41)), noise(18, 4, 5), padding=3, groups=3)
    return line, F.conv3d(noise(1, 3, 5, 6, 7), noise(7, 3, 2, 3, 2), padding=(1, 0, 1))


def case_a_convolution_of_halves():
    x = noise(1, 9, 7, 8, dtype=torch.float16).permute(0, 3, 1, 2)
    return F.conv2d(x, FILTERS.half(), padding=1)
