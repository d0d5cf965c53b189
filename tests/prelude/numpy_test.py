"""The tables that models build with NumPy. Every assertion holds with NumPy too."""

import math

import numpy as np
import torch


def test_a_sine_table_over_a_grid():
    grid = np.stack(np.meshgrid(np.arange(3, dtype=np.float32), np.arange(2, dtype=np.float32)))
    omega = np.arange(2, dtype=float)
    omega /= 2.0
    angles = np.einsum("m,d->md", grid[0].reshape(-1), 1.0 / 100**omega)
    table = np.concatenate([np.zeros([1, 2]), np.sin(angles)], axis=0)
    assert table.shape == (7, 2) and torch.from_numpy(table).dtype == torch.float64
    assert math.isclose(table[6, 1], math.sin(0.2))


def test_a_table_from_lists_is_written_in_place():
    table = np.array([[i / np.power(10, j // 2) for j in range(4)] for i in range(3)])
    shared = torch.from_numpy(table)
    table[:, 1::2] = np.cos(table[:, 1::2])
    assert math.isclose(shared[2, 3].item(), math.cos(0.2))
    assert torch.FloatTensor(table).dtype == torch.float32 and torch.tensor(table).shape == (3, 4)


def test_indexing_is_numpys():
    cube = np.arange(24).reshape(2, 3, 4)
    assert cube[0, :, [1, 2]].tolist() == [[1, 5, 9], [2, 6, 10]]
    assert cube[[[0, 1], [1, 0]]].shape == (2, 2, 3, 4)
    assert torch.arange(3)[np.array([2, 0])].tolist() == [2, 0]
    assert torch.tensor([cube[0, 0], cube[1, 0]]).shape == (2, 4)
    assert torch.from_numpy(cube.T.copy()).is_contiguous()


def test_schedules():
    assert np.linspace(0, 0.3, 4).tolist() == [0.0, 0.3 / 3, 2 * (0.3 / 3), 0.3]
    assert np.linspace(0, 5, 2, endpoint=False, dtype=int).tolist() == [0, 2]
    assert [int(n) for n in np.cumsum([2, 2, 6])] == [2, 4, 10]
    assert np.cumprod(1 - np.array([0.5, 0.5])).tolist() == [0.5, 0.25]
    assert np.clip(np.arange(4), 1, 2.5).tolist() == [1, 1, 2, 2.5]
    assert np.sum([[1, 2], [3, 4]], axis=0).tolist() == [4, 6] and np.mean(np.arange(2)) == 0.5
    assert np.prod(torch.tensor([2, 3]).numpy()) == 6 and np.max((1, 3)) == 3


def test_promotion_is_numpys():
    ints, floats = np.arange(2), np.ones(2, "float32")
    for array, dtype in [
        (ints * 2, np.int64),
        (ints / 2, np.float64),
        (ints * 0.5, np.float64),
        (np.sqrt(ints), np.float64),
        (floats * 0.5, np.float32),
        (floats + ints, np.float64),
        (np.array([1, 2.0]), np.float64),
    ]:
        assert array.dtype == dtype


def main():
    test_a_sine_table_over_a_grid()
    test_a_table_from_lists_is_written_in_place()
    test_indexing_is_numpys()
    test_schedules()
    test_promotion_is_numpys()
