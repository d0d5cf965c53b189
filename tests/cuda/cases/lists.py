"""Lists of tensors that exist at run time, and what the host reads of tensors."""

import torch


def unknown(count):
    """Hides a number from the compiler."""
    return int((torch.rand(1) * 0 + count).item())


def numbered(*sizes, dtype=torch.float32):
    return torch.arange(torch.Size(sizes).numel()).remainder(101).to(dtype).view(*sizes)


def case_cat_of_each_width():
    results = []
    for dtype, width in [(torch.uint8, 3), (torch.half, 3), (torch.int32, 3), (torch.double, 2)]:
        parts = [numbered(2, width, dtype=dtype) + i for i in range(unknown(3))]
        results += [torch.cat(parts, 0), torch.cat(parts, 1)]
    return results


def case_cat_of_views():
    x = numbered(4, 6, 8)
    parts = [x[1:3, : i + 1, ::2] for i in range(unknown(3))]
    parts.append(x[:2, :0, :4])
    parts.append(x.permute(2, 1, 0)[3:5])
    parts.append(x[0, 0, 1].expand(2, 2, 4))
    return torch.cat(parts, 1)


def case_cat_passes_over_what_is_empty():
    parts = [torch.empty(0)]
    for i in range(unknown(2)):
        parts.append(numbered(2, 4) + i)
    return torch.cat(parts, 1), torch.cat(parts[:1])


def case_stack():
    parts = [numbered(5, 300) * i for i in range(unknown(3))]
    numbers = [part.sum() for part in parts]
    return torch.stack(parts), torch.stack(parts, 1), torch.stack(parts, -1), torch.stack(numbers)


def case_reads_follow_writes():
    x = torch.zeros(3)
    seen = []
    for i in range(unknown(3)):
        x[i] = i + 1.0
        seen.append(x.tolist())
        seen.append((x * 2).tolist())
    return seen


def case_a_row_of_a_large_tensor():
    x = numbered(300, 100)
    return [x[i, 1::40].tolist() for i in range(unknown(2))]


def case_items_of_each_width():
    dtypes = [torch.bool, torch.int8, torch.bfloat16, torch.float32, torch.int64]
    return [float(numbered(5, dtype=dtype)[unknown(3)].item()) for dtype in dtypes]


def case_complex_parts_with_signs():
    z = torch.complex(numbered(2, 3), numbered(2, 3) + 1)
    parts = [z.conj()]
    for i in range(unknown(2)):
        parts.append((z * i).flip(0))
    return torch.cat(parts, 1), torch.stack([part.imag for part in parts])


def case_a_prefix_that_grows_within_one_trip_of_a_team():
    x = numbered(40)
    return [(x[: i + 1].softmax(0) * x[: i + 1]).sum() for i in range(unknown(6))]
