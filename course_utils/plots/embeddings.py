"""Figures for the lesson on CBOW word embeddings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.transforms import Bbox

from course_utils.errors import CourseError
from course_utils.plots.style import COLOURS, DASHES, MARKERS, figure


def plot_frequencies(counts: Counter[str], cut: int) -> None:
    """The commonest words, and every word's count against its rank, with the vocabulary's edge marked."""
    words, times = zip(*counts.most_common(), strict=True)
    _, (top, every) = figure(columns=2)
    top.barh(words[:15], times[:15])
    top.invert_yaxis()
    top.set(title="The 15 commonest words", xlabel="times it occurs", ylabel="word")
    every.loglog(range(1, len(times) + 1), times)
    share = sum(times[:cut]) / sum(times)
    every.axvline(cut, color=COLOURS[1], linestyle="--", label=f"the top {cut:,}: {share:.0%} of the text")
    every.set(title="All words", xlabel="rank (1 is the commonest)", ylabel="times it occurs")
    every.legend(loc="lower left")
    plt.show()


def draw_network() -> None:
    """CBOW's four layers as columns of cells, for one window of a six-word vocabulary."""
    words = ["be", "is", "not", "or", "that", "to"]
    layers = [
        ("$x$: context\n(V, m)", [0.25, 0, 0.25, 0, 0, 0.5]),
        ("$h$: hidden layer\n(N, m)", [0.8, 0, 1.3]),
        ("$z$: scores\n(V, m)", [-0.4, 0.3, 0.1, 2.0, 0.6, -1.1]),
        ("$\\hat y$: probabilities\n(V, m)", [0.05, 0.11, 0.09, 0.58, 0.14, 0.03]),
    ]
    steps = ["relu$(W_1 x + b_1)$", "$W_2 h + b_2$", "softmax"]
    heights = [(len(values) - 1) / 2 - np.arange(len(values)) for _, values in layers]
    _, ax = figure(size=(9.5, 4.2))
    for column, (name, values) in enumerate(layers):
        ax.text(column, -3.2, name, ha="center", va="top")
        for height, value in zip(heights[column], values, strict=True):
            box = {"boxstyle": "round,pad=0.45", "facecolor": "#E3F1FA", "edgecolor": COLOURS[0]}
            ax.text(column, height, f"{value:5.2f}", ha="center", va="center", family="monospace", bbox=box)
    for column, step in enumerate(steps):
        ax.text(column + 0.5, 3.1, step, ha="center")
        for start, end in product(heights[column], heights[column + 1]):
            ax.plot([column + 0.12, column + 0.88], [start, end], "-", color="0.7", linewidth=0.6)
    for height, word in zip(heights[0], words, strict=True):
        ax.text(-0.18, height, word, ha="right", va="center")
        ax.text(3.18, height, word, va="center", weight="bold" if word == "or" else "normal")
    ax.set(xlim=(-0.5, 3.5), ylim=(-4.3, 3.8), title="to be ____ not to   (V = 6, N = 3, made-up weights)")
    ax.axis("off")
    plt.show()


def plot_learning_curve(costs: Mapping[int, float], baselines: Mapping[str, float]) -> None:
    """The held-out cost after each number of steps, against the cost of guessing from word frequencies."""
    _, ax = figure()
    steps = sorted(costs)
    ax.semilogx(steps, [costs[step] for step in steps], marker="o", label="your network")
    ax.axhline(baselines["word frequencies"], color=COLOURS[1], linestyle=DASHES[1], label="word frequencies")
    ax.set(xlabel="steps of training", ylabel="held-out cost (nats)")
    ax.legend()
    plt.show()


def plot_projections(components: Mapping[str, np.ndarray], groups: Mapping[str, Sequence[str]]) -> None:
    """A figure for each set of principal components: 1 against 2, above 3 against 4.

    Each array has one row for each word of `groups`, in order, and all of the components. The figures are
    narrow, so that a narrow window does not shrink their labels.
    """
    words = [word for group in groups.values() for word in group]
    if len(words) < 4:
        raise CourseError(f"Four components need at least four words, and the groups hold {len(words)}.")
    for title, points in components.items():
        fig, axes = figure(2, size=(4.8, 8.4))
        shares = points.var(axis=0) / points.var(axis=0).sum()
        panels = dict(zip(axes, (points[:, :2], points[:, 2:4]), strict=True))
        for (ax, flat), first in zip(panels.items(), (0, 2), strict=True):
            for (name, group), colour, marker in zip(groups.items(), cycle(COLOURS), cycle(MARKERS)):
                ax.scatter(*flat[[words.index(w) for w in group]].T, color=colour, marker=marker, label=name)
            xlabel, ylabel = (
                f"component {i + 1} ({shares[i]:.0%} of the variance)" for i in (first, first + 1)
            )
            ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
            ax.margins(0.18)
        fig.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        fig.draw_without_rendering()
        for ax, flat in panels.items():
            _label_points(ax, flat, words)
        plt.show()


def _label_points(ax: Any, points: np.ndarray, words: Sequence[str]) -> None:
    """Puts each word at the nearest spot that covers no point and no other word, on a line to its point."""
    taken = [Bbox([pixel - 4, pixel + 4]) for pixel in ax.transData.transform(points)]
    turns = np.exp(2j * np.pi * np.array([3, 9, 0, 6, 1, 5, 7, 11, 2, 4, 8, 10]) / 12)
    offsets = np.outer([9, 17, 26, 36, 48, 62], turns).ravel()
    for word, point in zip(words, points, strict=True):
        label = ax.annotate(
            word, point, (0, 0), textcoords="offset points", ha="center", va="center", size=10
        )
        on_point = label.get_window_extent()
        for offset in offsets:
            box = on_point.translated(offset.real * ax.figure.dpi / 72, offset.imag * ax.figure.dpi / 72)
            if box.y1 < ax.bbox.y1 and not box.count_overlaps(taken):
                break
        label.set_position((offset.real, offset.imag))
        taken.append(box.padded(1))
        if abs(offset) > 20:
            line = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.6, "shrinkA": 7}
            ax.annotate("", point, label.get_position(), textcoords="offset points", arrowprops=line)


def plot_distances(vectors: np.ndarray, projected: np.ndarray, words: Sequence[str]) -> None:
    """Each pair's distance in a projection against its true distance, naming the most misleading pair."""
    first, second = np.triu_indices(len(words), 1)
    true, seen = (np.linalg.norm(points[first] - points[second], axis=1) for points in (vectors, projected))
    _, ax = figure(size=(6, 4.8))
    ax.scatter(true, seen, s=12, alpha=0.6, label="a pair of words")
    ax.axline((0, 0), slope=1, color=COLOURS[1], linestyle=DASHES[1], label="equal distances")
    worst = np.argmax(true - seen)
    pair = f"{words[first[worst]]} and {words[second[worst]]}"
    ax.scatter(true[worst], seen[worst], s=70, color=COLOURS[5], marker="X", label=pair)
    ax.set(xlabel=f"distance in all {vectors.shape[1]} dimensions", ylabel="distance in the picture")
    ax.legend(loc="upper left")
    plt.show()
