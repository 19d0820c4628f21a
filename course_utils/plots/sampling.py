"""Figures for the lesson on negative sampling."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np

from course_utils.plots.style import COLOURS, MARKERS, figure


def plot_scoring_times(times: Mapping[int, Mapping[str, float]]) -> None:
    """A line for each way of scoring, from its seconds at each size of vocabulary."""
    _, ax = figure()
    sizes = sorted(times)
    for way, marker in zip(times[sizes[0]], MARKERS, strict=False):
        ax.loglog(sizes, [1000 * times[size][way] for size in sizes], marker=marker, label=f"scoring {way}")
    ax.set(xlabel="V, the size of the vocabulary", ylabel="milliseconds for one batch")
    ax.legend()
    plt.show()


def plot_subsampling(before: np.ndarray, after: np.ndarray, Ind2word: Mapping[int, str]) -> None:
    """Counts before and after subsampling, for words from the commonest to the fairly rare."""
    chosen = np.argsort(-before, kind="stable")[[0, 1, 2, 5, 10, 20, 40, 80, 160, 320]]
    words = [Ind2word[i] for i in chosen]
    _, ax = figure(size=(7.5, 3.8))
    ax.bar(words, before[chosen], color="white", edgecolor=COLOURS[1], hatch="//", label="in the plays")
    ax.bar(words, after[chosen], color=COLOURS[0], label="after subsampling")
    ax.set(xlabel="a selection of words, commonest first", ylabel="times it occurs")
    ax.legend()
    plt.show()


def plot_noise(noises: Mapping[float, np.ndarray]) -> None:
    """Each word's chance of being drawn, commonest word first, for each power."""
    _, ax = figure()
    for power, noise in noises.items():
        ax.loglog(np.arange(1, len(noise) + 1), np.sort(noise)[::-1], label=f"power {power:g}")
    ax.set(xlabel="rank of the word (1 is the commonest)", ylabel="chance of being drawn")
    ax.legend()
    plt.show()


def plot_losses(losses: np.ndarray, epochs: int) -> None:
    """The loss at every step, and its mean over each hundredth of the run."""
    _, ax = figure()
    when = np.linspace(0, epochs, len(losses))
    ax.plot(when, losses, "-", color="0.8", linewidth=0.5, label="each batch")
    means = ([part.mean() for part in np.array_split(values, 100)] for values in (when, losses))
    ax.plot(*means, "-", color=COLOURS[0], linewidth=2, label="smoothed")
    ax.set(xlabel="epochs", ylabel="training loss for one example (nats)")
    ax.legend()
    plt.show()
