"""Figures for fitting a line to the penguins. They draw with the learner's own functions."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike

from course_utils.plots.descent import draw_curves, draw_map, draw_paths, with_sliders
from course_utils.plots.style import figure

Function = Callable[..., Any]


def plot_fit(
    data: np.ndarray, predict: Function | None = None, lines: Mapping[str, Any] | None = None
) -> None:
    """The penguins, and the line that `predict` gives for each named theta."""
    _, axes = figure()
    axes.scatter(*data.T, s=12, color="0.6", label="one penguin")
    if predict and lines:
        ends = np.array([data[:, 0].min(), data[:, 0].max()])
        for label, theta in lines.items():
            axes.plot(ends, predict(ends, np.asarray(theta)), linewidth=2.5, label=label)
    axes.set(xlabel="x: flipper length (mm)", ylabel="y: body mass (g)")
    axes.legend()
    plt.show()


def plot_losses(curves: Mapping[str, ArrayLike]) -> None:
    """Named lists of losses, one after each update."""
    _, axes = figure()
    draw_curves(axes, curves, first_step=1)
    plt.show()


def plot_ravine(data: np.ndarray, loss: Function, start: np.ndarray, end: ArrayLike) -> None:
    """The loss surface of raw data, with where a descent began and where it ended."""
    best = np.polyfit(data[:, 0], data[:, 1], deg=1)
    mean_x, mean_y = data.mean(axis=0)
    # The grid slants along the floor, which a square grid of this size would miss.
    slopes, offsets = np.meshgrid(np.linspace(-10, 90, 41), 5000 * np.linspace(-1, 1, 51) ** 3)
    intercepts = mean_y - slopes * mean_x + offsets
    heights = np.reshape([loss(data, theta) for theta in np.c_[slopes.flat, intercepts.flat]], slopes.shape)

    _, axes = figure()
    levels = heights.min() * np.array([1.2, 2, 4, 12, 36, 100])
    axes.contour(slopes, intercepts, heights, levels, colors="0.6", linewidths=0.8)
    axes.plot(*best, "k*", markersize=13, markerfacecolor="none", label="minimum")
    draw_paths(axes, {"your descent": np.array([start, end])})
    axes.set(xlabel="slope m", ylabel="intercept b", xlim=(-10, 90), ylim=(-12_000, 3000))
    axes.grid(False)
    axes.legend()
    plt.show()


def plot_descent(
    data: np.ndarray, loss: Function, descend: Function, start: np.ndarray, lr: float, num_iterations: int
) -> None:
    """The path over the loss surface of standardised data, beside the loss curve."""
    data = np.asarray(data)
    path = [start]
    for _ in range(num_iterations):
        path.append(np.asarray(descend(data, path[-1], lr, 1)[0]))
    label, best = f"lr = {lr:.3g}", np.polyfit(data[:, 0], data[:, 1], deg=1)

    _, (surface, curve) = figure(1, 2, size=(10, 4.2))
    draw_map(surface, lambda theta: loss(data, theta), (best[0] - 3, best[0] + 3), (-2.5, 2.5), best)
    draw_paths(surface, {label: np.array(path)})
    for number, point in enumerate(path[1:4], start=1):  # a zigzag doubles back along one line
        if np.linalg.norm(point - path[number - 1]) > 0.25:
            surface.annotate(str(number), tuple(point), xytext=(-9, -11), textcoords="offset points")
    surface.set(xlabel="slope m", ylabel="intercept b")
    surface.legend(loc="upper right")
    draw_curves(curve, {label: [loss(data, theta) for theta in path]})
    curve.set_ylim(0.1, max(10, curve.get_ylim()[1]))
    plt.show()


def slide_learning_rate(data: np.ndarray, loss: Function, descend: Function, start: np.ndarray) -> None:
    """`plot_descent` for 20 steps, with a slider for the learning rate."""
    with_sliders(lambda lr: plot_descent(data, loss, descend, start, lr, 20), lr=(0.85, 0.01, 1.1, 0.01))
