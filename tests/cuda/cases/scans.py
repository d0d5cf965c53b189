import torch


def digits(*sizes, dtype=torch.int64):
    return torch.randint(-9, 10, sizes).to(dtype)


def case_short_rows():
    return [digits(70, length).cumsum(1) for length in (1, 5, 33, 129)]


def case_columns():
    return torch.rand(50, 3).cumsum(0)


def case_long_rows_in_pieces():
    return [digits(3, 2 * 2048 + 1).cumsum(1), torch.rand(7000).cumsum(0)]


def case_products():
    odd = 2 * digits(2, 2500) + 1
    return [odd.cumprod(1), (torch.rand(200, dtype=torch.float64) + 0.5).cumprod(0)]


def case_totals_are_wider_than_their_elements():
    return [torch.rand(3000).to(dtype).cumsum(0) for dtype in (torch.float16, torch.bfloat16)]


def case_narrow_integers_wrap():
    return digits(300).abs().cumsum(0, dtype=torch.int8)


def case_special_values_stay_in_their_row():
    x = torch.rand(3, 6)
    x[0, 2], x[0, 4], x[1, 5] = float("inf"), float("-inf"), float("nan")
    return x.cumsum(1)


def case_nonzero_of_a_few():
    return torch.tensor([0.0, -0.0, float("nan"), 1e-40, -1.0])[torch.randint(5, (40,))].nonzero()


def case_nonzero_in_pieces():
    return [(digits(7, 11, 30) > 5).nonzero(), digits(40, 30).T.nonzero()]


def case_nonzero_finds_nothing():
    return [(digits(600) > 9).nonzero(), digits(0, 3).nonzero(), digits(1)[0].nonzero()]
