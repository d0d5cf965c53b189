"""Draws, for each program, how many times as long as Braze each peer takes."""

from pathlib import Path

import matplotlib.pyplot as plt

MARKERS = "osD^v"


def draw(ratios: dict[str, dict[str, float]], path: Path) -> None:
    """`ratios` is by program, then by peer."""
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "braze", "font.size": 9}
    figure, axes = plt.subplots(figsize=(8, 0.38 * len(ratios) + 1.2), layout="constrained")
    peers = dict.fromkeys(peer for row in ratios.values() for peer in row)
    for peer, marker in zip(peers, MARKERS, strict=False):
        points = [(row[peer], i) for i, row in enumerate(ratios.values()) if peer in row]
        axes.plot(*zip(*points, strict=True), marker, label=peer, alpha=0.8)
    axes.axvline(1, color="black", label="Braze")
    axes.set_xscale("log")
    axes.set_xticks(ticks := [1, 2, 5, 10, 20, 50], [f"{tick}×" for tick in ticks])
    axes.set_yticks(range(len(ratios)), ratios)
    axes.set_xlabel("Time of a call, relative to Braze's")
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(peers) + 1, frameon=False)
    figure.savefig(path, metadata={"Date": None})
