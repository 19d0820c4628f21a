"""Figures for putting word vectors to work: similarities, accuracies and rankings."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from course_utils.plots.style import COLOURS, MARKERS, figure


def plot_similarities(words: Sequence[str], similarities: ArrayLike) -> None:
    """A square table of cosine similarities, shaded and written out."""
    table = np.array(similarities, dtype=float).reshape(len(words), len(words))
    fig, ax = figure(size=(6.8, 5.4))
    fig.colorbar(ax.imshow(table, cmap="RdBu", vmin=-1, vmax=1), label="cosine similarity")
    for (row, column), value in np.ndenumerate(table):
        colour = "white" if abs(value) > 0.6 else "black"
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, fontsize=9)
    ax.set_xticks(range(len(words)), words, rotation=45, ha="right")
    ax.set_yticks(range(len(words)), words)
    ax.set(xlabel="second word", ylabel="first word")
    ax.grid(False)
    plt.show()


def plot_accuracies(series: Mapping[str, Mapping[str, float]], label: str) -> None:
    """Bars for shares from 0 to 1. `series` maps each kind of bar to its value in each group."""
    _, ax = figure(size=(7.5, 3.8))
    groups = list(next(iter(series.values())))
    width = 0.7 / len(series)
    for i, (name, shares) in enumerate(series.items()):
        places = np.arange(len(groups)) + (i - (len(series) - 1) / 2) * width
        heights = [100 * shares[group] for group in groups]
        bars = ax.bar(places, heights, width, label=name, color=COLOURS[i], hatch="//" * i, edgecolor="white")
        ax.bar_label(bars, fmt="%.0f%%")
    ax.set_xticks(range(len(groups)), groups)
    ax.set(xlabel=label, ylabel="right answers (%)", ylim=(0, 100))
    ax.xaxis.grid(False)
    if len(series) > 1:
        ax.legend()
    plt.show()


def plot_training(losses: ArrayLike) -> None:
    """The classifier's loss after each update, beside that of a coin toss."""
    _, ax = figure()
    ax.plot(np.arange(1, np.size(losses) + 1), np.ravel(losses), label="your classifier")
    ax.axhline(np.log(2), color=COLOURS[1], linestyle="--", label="always answering 0.5")
    ax.set(xlabel="update", ylabel="loss on the training words (nats)", ylim=(0, 0.75))
    ax.legend(loc="lower left")
    plt.show()


def plot_ranking(scores: Mapping[str, float], label: str, usual: ArrayLike | None = None) -> None:
    """Names in order of their scores. With `usual`, a band shows where the middle 80% of those lie."""
    names = sorted(scores, key=scores.__getitem__)
    _, ax = figure(size=(7.5, 1.2 + 0.2 * len(names)))
    ax.scatter([scores[name] for name in names], range(len(names)), color=COLOURS[0], marker=MARKERS[0])
    ax.set_yticks(range(len(names)), names, fontsize=9)
    ax.set(xlabel=label, ylim=(-1, len(names)))
    if usual is not None:
        low, high = np.percentile(np.asarray(usual), [10, 90])
        ax.axvspan(low, high, color="0.88", zorder=0, label="80% of all words")
        ax.axvline(0, color="black", linewidth=0.8)
        ax.legend(loc="lower right")
    plt.show()
