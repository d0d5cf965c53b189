"""Factorisations and Fourier transforms in constructors, handlers and loops."""

import torch
from support import raises, run_tests, unknown
from torch.linalg import LinAlgError

CONJUGATE = torch.tensor([[2j, 0], [0, 1j]]).conj()
INVERSE = torch.linalg.inv(CONJUGATE)
SPECTRUM = torch.fft.rfft(CONJUGATE.imag)


def test_a_constructor_sees_the_signs_of_a_view():
    assert INVERSE.tolist() == [[0.5j, 0], [0, 1j]]
    assert SPECTRUM.tolist() == [[-2, -2], [-1, 1]]


def test_a_failed_cholesky_can_be_tried_again():
    messages, diagonal = [], torch.tensor([4.0, unknown(-1.0)])
    for jitter in 0, 1, 5:
        try:
            factor = torch.linalg.cholesky(torch.diag(diagonal + jitter))
            break
        except LinAlgError as error:
            messages.append(str(error))
    assert factor.tolist() == [[3, 0], [0, 2]]
    assert len(messages) == 2 and "minor of order 2" in messages[1]


def test_an_error_names_the_first_singular_matrix():
    batch = torch.eye(2) * torch.tensor([1.0, unknown(0.0), 0.0])[:, None, None]
    assert raises(RuntimeError, batch.inverse)
    try:
        batch.inverse()
    except LinAlgError as error:
        assert "(Batch element 1)" in str(error)


def test_sizes_may_change_from_trip_to_trip():
    for n in range(1, unknown(20)):  # More lengths than a thread keeps plans for.
        x = torch.arange(1.0, 20.0)[:n]
        assert torch.allclose(torch.fft.irfft(torch.fft.rfft(x), n), x, atol=1e-4)
        assert torch.allclose(torch.linalg.svdvals(x.diag()), x.flip(0))


def main():
    return run_tests(globals())
