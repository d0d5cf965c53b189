"""The short-time Fourier transform and its inverse."""

from _braze import dtype_of, full, sizes_of, static, strides_of

import torch
from torch._support.common import Tensor, compact, is_half, is_inexact, operator, rank_of
from torch._support.fourier import transformed
from torch.nn.functional import pad


def _frame_sizes(
    name: str, n_fft: int, hop_length: int | None, win_length: int | None
) -> tuple[int, int]:
    hop = n_fft // 4 if hop_length is None else hop_length
    width = n_fft if win_length is None else win_length
    if (hop < 1) | (width < 1) | (width > n_fft):
        raise RuntimeError(
            f"{name}: expected 0 < hop_length and 0 < win_length <= n_fft, "
            f"but got hop_length={hop}, win_length={width} and n_fft={n_fft}"
        )
    return hop, width


def _centred_window(name: str, window: Tensor | None, width: int, n_fft: int, x: Tensor) -> Tensor:
    if window is None:
        window = full(dtype_of(x.real), (width,), 1)
    if rank_of(window) != 1 or window.size(0) != width:
        raise RuntimeError(
            f"{name}: expected a window of shape [{width}], but got {list(window.shape)}"
        )
    return _padded_by(window, n_fft - width)


def _padded_by(x: Tensor, extra: int) -> Tensor:
    return pad(x, (extra // 2, extra - extra // 2))


@operator
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    if rank_of(input) not in (1, 2):
        raise RuntimeError(f"stft: expected 1 or 2 dimensions, but got shape {list(input.shape)}")
    if not is_inexact(dtype_of(input)):
        raise NotImplementedError(f"stft: expected floats or complex numbers, not {input.dtype}")
    hop, width = _frame_sizes("stft", n_fft, hop_length, win_length)
    window = _centred_window("stft", window, width, n_fft, input)
    if static(center):
        if align_to_window is not None:
            raise RuntimeError("stft: align_to_window should only be set when center is False")
        input = pad(input.unsqueeze(0), (n_fft // 2, n_fft // 2), pad_mode).squeeze(0)
    if n_fft > input.size(-1):
        raise RuntimeError(f"stft: n_fft={n_fft} exceeds the {input.size(-1)} samples")
    if static(align_to_window):
        input = _padded_by(input, n_fft - width)

    frames = input.unfold(-1, n_fft, hop) * window
    is_complex, last = frames.is_complex(), rank_of(input)
    if is_half(dtype_of(frames)):
        raise NotImplementedError(f"stft: unsupported dtype {dtype_of(frames)}")
    if return_complex is None and not is_complex:
        raise RuntimeError("stft requires the return_complex parameter be given for real inputs")
    onesided = not is_complex if onesided is None else static(onesided)
    if onesided and is_complex:
        raise RuntimeError("stft: cannot have onesided output if window or input is complex")
    norm = "ortho" if static(normalized) else None
    spectra = transformed(frames, last, n_fft, False, norm, to_half=onesided).mT
    return spectra if static(return_complex) in (None, True) else torch.view_as_real(spectra)


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    """The sum of frames [..., count, size] that start `hop` apart, and zeros up to a whole hop."""
    *batch, count, size = sizes_of(frames)
    overlap = (size + hop - 1) // hop
    x = compact(pad(frames, (0, overlap * hop - size, overlap - 1, overlap - 1)))
    # Each hop of the result takes the last part of one frame, the part before of the next, ...
    sizes = [*batch, count + overlap - 1, hop, overlap]
    strides = [*strides_of(x)[:-2], overlap * hop, 1, (overlap - 1) * hop]
    return x.as_strided(sizes, strides, (overlap - 1) * hop).sum(-1).flatten(-2)


@operator
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    if not input.is_complex():
        raise TypeError("istft requires a complex input, as stft gives with return_complex=True")
    if rank_of(input) not in (2, 3) or input.numel() == 0:
        raise RuntimeError(
            f"istft: expected 2 or 3 dimensions, none empty, but got shape {list(input.shape)}"
        )
    bins, count = sizes_of(input)[-2:]
    onesided = bins != n_fft if onesided is None else onesided
    if (onesided & (bins != n_fft // 2 + 1)) | ((not onesided) & (bins != n_fft)):
        raise RuntimeError(f"istft: {bins} frequencies do not fit n_fft={n_fft}, {onesided=}")
    hop, width = _frame_sizes("istft", n_fft, hop_length, win_length)
    if hop > width:
        raise RuntimeError(f"istft: hop_length={hop} exceeds win_length={width}")
    window = _centred_window("istft", window, width, n_fft, input)

    is_real, norm = not static(return_complex), "ortho" if static(normalized) else None
    if is_real and window.is_complex():
        raise RuntimeError("istft: a complex window needs return_complex=True")
    if not is_real and onesided:
        raise RuntimeError("istft: cannot have onesided input if the output is complex")
    frames = transformed(input.mT, rank_of(input) - 1, n_fft, True, norm, from_half=is_real)

    start, total = n_fft // 2 if static(center) else 0, n_fft + hop * (count - 1)
    length = total - 2 * start if length is None else length
    end = min(start + length, total)
    envelope = _overlap_add((window * window).expand(count, n_fft), hop)[start:end]
    if envelope.abs().min() < 1e-11:
        raise RuntimeError("istft: the overlapping windows add up to zero at some sample")
    signal = _overlap_add(frames * window, hop)[..., start:end] / envelope
    return pad(signal, (0, start + length - end))
