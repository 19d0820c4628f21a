"""Figures for comparing optimisers: their paths over a bowl, their step sizes and their races."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from course_utils.plots.descent import draw_curves, draw_map, draw_paths
from course_utils.plots.style import figure


def plot_bowl(
    loss: Callable[[np.ndarray], Any], paths: Mapping[str, np.ndarray], lowest: float = 1e-9
) -> None:
    """Named paths over a bowl whose minimum is the origin, beside their loss curves down to `lowest`."""
    height = max(1.8, abs(next(iter(paths.values()))[0, 1]) + 0.8)
    _, (surface, curve) = figure(1, 2, size=(11, 3.8), width_ratios=(3, 2))
    draw_map(surface, loss, (-4.6, 1.8), (-height, height), (0, 0))
    draw_paths(surface, paths)
    surface.set(xlabel=r"$\theta_0$", ylabel=r"$\theta_1$")
    surface.legend(loc="lower right", ncols=3)
    curve.set(yscale="log", ylim=(lowest, 1e2))  # fixed, so that moving a slider moves only the curves
    draw_curves(curve, {label: [loss(theta) for theta in path] for label, path in paths.items()})
    plt.show()


def plot_steps(curves: Mapping[str, ArrayLike], quantity: str) -> None:
    """Named lists of some quantity, with one value for each step."""
    _, axes = figure(size=(6, 3))
    for label, values in curves.items():
        axes.plot(values, label=label)
    axes.set(xlabel="steps taken", ylabel=quantity, ylim=(0, None))
    axes.legend()
    plt.show()


def plot_epochs(curves: Mapping[str, ArrayLike]) -> None:
    """Named lists of excess losses: at the start, and after each epoch."""
    _, axes = figure(size=(9, 4))
    draw_curves(axes, curves)
    axes.set(xlabel="epochs", ylabel="excess loss (kg², logarithmic scale)")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=3.5)
    plt.show()
