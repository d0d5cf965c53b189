import torch

INF, NAN = float("inf"), float("nan")


def with_ties(*sizes, dtype=torch.float32):
    return torch.randint(-50, 50, sizes).to(dtype)


def edges(dtype):
    """Each special value several times, in a random order."""
    values = torch.tensor([NAN, -NAN, INF, -INF, 0.0, -0.0, 1.0, -1.0, 1e-7, -6e4], dtype=dtype)
    return values[torch.randint(10, (3, 37))]


def case_many_short_rows():
    return [with_ties(300, 5).argsort(), with_ties(7, 1).argsort(), with_ties(9, 4).argsort(0)]


def case_rows_of_one_tile():
    return with_ties(2, 2048).argsort(descending=True)


def case_rows_of_an_odd_number_of_tiles():
    return with_ties(2, 2 * 2048 + 1).argsort()


def case_top_of_long_rows():
    x = torch.rand(2, 9000, dtype=torch.float64)
    return [x.topk(count).indices for count in (1, 2100)]


def case_special_values():
    dtypes = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
    return [edges(dtype).argsort(descending=flag) for dtype in dtypes for flag in (False, True)]


def case_integers():
    dtypes = [torch.bool, torch.uint8, torch.int8, torch.int32]
    wide = with_ties(70, dtype=torch.int64) << 57
    return [with_ties(70, dtype=dtype).argsort() for dtype in dtypes] + [wide.argsort()]


def case_search_in_one_row():
    row = with_ties(1000, dtype=torch.int64).sort().values
    values = torch.arange(-60, 60).view(4, 30).T
    return [torch.searchsorted(row, values, right=flag) for flag in (False, True)]


def case_search_among_special_values():
    rows, values = edges(torch.float32).sort().values, edges(torch.float32)
    return [torch.searchsorted(rows, values, right=flag) for flag in (False, True)]


def case_nothing_to_sort_or_search():
    x = with_ties(3, 4)
    return [x[:0].argsort(), x.topk(0).indices, torch.searchsorted(x[0, :0], x)]
