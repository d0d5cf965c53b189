"""Einstein's notation, as a chain of matrix products."""

from typing import Any

from _braze import is_instance, sizes_of, static, unsupported

from torch._ops.products import _as_matrices, _matched, matmul
from torch._support.common import Tensor, is_sequence, operator, permuted, rank_of, reshaped

# A letter names a dimension. Those under an ellipsis are named "-1", "-2", ... from the last.
type Labels = list[str]


@operator
def einsum(equation: str, *operands: Any) -> Tensor:
    if len(operands) == 1 and is_sequence(operands[0]):
        operands = operands[0]
    if is_instance(equation, Tensor):
        unsupported("einsum with lists of subscripts")
    inputs, output = _parsed(static(equation), [rank_of(x) for x in operands])
    terms = [_without_repeats(x, labels) for x, labels in zip(operands, inputs)]
    # The order of the labels decides the result's strides, which are to be PyTorch's.
    order = output + sorted({label for labels in inputs for label in labels if label not in output})
    x, labels = terms[0]
    for i in range(1, len(terms)):
        needed = output + [label for _, later in terms[i + 1 :] for label in later]
        x, labels = _contracted(x, labels, *terms[i], needed, order)
    return _summed(x, labels, output, order)[0]


def _parsed(equation: str, ranks: list[int]) -> tuple[list[Labels], Labels]:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(ranks):
        raise RuntimeError(f"einsum: '{equation}' has {len(terms)} terms for {len(ranks)} operands")
    inputs = [_labels_of(term, rank - len(term) + len("...")) for term, rank in zip(terms, ranks)]
    for term, labels, rank in zip(terms, inputs, ranks):
        if len(labels) != rank:
            raise RuntimeError(f"einsum: '{term}' does not fit an operand of {rank} dimensions")
    every = [label for labels in inputs for label in labels]
    if not arrow:
        right = "..." + "".join(sorted([c for c in every if c.isalpha() and every.count(c) == 1]))
    output = _labels_of(right, max([0, *[-int(c) for c in every if not c.isalpha()]]))
    for label in output:
        if label not in every or output.count(label) > 1:
            raise RuntimeError(f"einsum: output subscript {label} is repeated, or in no operand")
    return inputs, output


def _labels_of(term: str, hidden: int) -> Labels:
    before, ellipsis, after = term.partition("...")
    if before + after and not (before + after).isalpha():
        raise RuntimeError(f"einsum: subscripts must be letters, but got '{term}'")
    return [*before, *[str(d) for d in range(-hidden if ellipsis else 0, 0)], *after]


def _without_repeats(x: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    for j, label in enumerate(labels):
        i = labels.index(label)
        if i < j:
            if x.size(i) != x.size(j):
                raise RuntimeError(f"einsum: {label} has the sizes {x.size(i)} and {x.size(j)}")
            rest = [labels[d] for d in range(len(labels)) if d not in (i, j)]
            return _without_repeats(x.diagonal(0, i, j), [*rest, label])
    return x, labels


def _summed(x: Tensor, labels: Labels, needed: Labels, order: Labels) -> tuple[Tensor, Labels]:
    """Over the labels that are not needed. The others come in the given order."""
    kept = [label for label in order if label in labels and label in needed]
    rest = [label for label in labels if label not in needed]
    x = permuted(x, [labels.index(label) for label in kept + rest])
    return (x.sum(list(range(len(kept), len(labels)))) if rest else x), kept


def _aligned(x: Tensor, own: Labels, labels: Labels) -> Tensor:
    return x[tuple([slice(None) if label in own else None for label in labels])]


def _contracted(
    a: Tensor, a_labels: Labels, b: Tensor, b_labels: Labels, needed: Labels, order: Labels
) -> tuple[Tensor, Labels]:
    written = a_labels
    a, a_labels = _summed(a, a_labels, needed + b_labels, order)
    b, b_labels = _summed(b, b_labels, needed + a_labels, order)
    shared = [label for label in a_labels if label in b_labels]
    for label in shared:
        a, b = _matched("einsum", a, a_labels.index(label), b, b_labels.index(label))
    # As the first operand has them, which is most often their order in memory.
    inner = [label for label in written if label in shared and label not in needed]
    if not inner:
        labels = [label for label in order if label in a_labels + b_labels]
        return _aligned(a, a_labels, labels) * _aligned(b, b_labels, labels), labels
    batch = [[label] for label in shared if label in needed]
    rows = [label for label in a_labels if label not in shared]
    columns = [label for label in b_labels if label not in shared]
    if rows and columns and all([label in a_labels for label in order[order.index(rows[0]) :]]):
        a, a_labels, rows, b, b_labels, columns = b, b_labels, columns, a, a_labels, rows

    left = _as_matrices(a, *_positions([*batch, rows, inner], a_labels))
    right = _as_matrices(b, *_positions([*batch, inner, columns], b_labels))
    result = matmul(left, right)
    labels = [label for (label,) in batch] + rows + columns
    size_of = dict([*zip(a_labels, sizes_of(a)), *zip(b_labels, sizes_of(b))])
    return reshaped(result, [size_of[label] for label in labels]), labels


def _positions(groups: list[Labels], labels: Labels) -> list[list[int]]:
    return [[labels.index(label) for label in group] for group in groups]
