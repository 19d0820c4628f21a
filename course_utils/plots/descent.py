"""What every picture of gradient descent is made of: a map of the loss, paths over it, curves and sliders."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from IPython.display import Markdown, display
from IPython.utils.capture import capture_output
from ipywidgets import FloatSlider, Image, VBox
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from course_utils.plots.style import MARKERS

Span = tuple[float, float]


def draw_map(
    axes: Axes, loss: Callable[[np.ndarray], Any], across: Span, up: Span, lowest: ArrayLike
) -> None:
    """Contours of a loss of two parameters, with a star at its minimum. The view is then fixed."""
    first, second = np.linspace(*across, 45), np.linspace(*up, 45)
    heights = np.reshape([loss(np.array([a, b])) for b in second for a in first], (len(second), len(first)))
    # Levels that grow as squares are evenly spaced on the map of a quadratic bowl.
    levels = heights.min() + np.ptp(heights) * np.linspace(0.08, 1, 12) ** 2
    axes.contour(first, second, heights, levels, colors="0.75", linewidths=0.8)
    axes.plot(*np.ravel(lowest), "k*", markersize=13, markerfacecolor="none", zorder=3, label="minimum")
    axes.set(xlim=across, ylim=up, aspect="equal")
    axes.grid(False)


def draw_paths(axes: Axes, paths: Mapping[str, np.ndarray]) -> None:
    """Each path is of shape (steps + 1, 2), and all start at one point."""
    for (label, path), marker in zip(paths.items(), MARKERS, strict=False):
        axes.plot(*path.T, marker=marker, markersize=3.5, linewidth=1.1, label=label)
    start = next(iter(paths.values()))[0]
    axes.annotate("start", tuple(start), xytext=(0, 7), textcoords="offset points", ha="center")


def draw_curves(axes: Axes, curves: Mapping[str, ArrayLike], first_step: int = 0) -> None:
    """Losses against the number of steps taken, on a logarithmic scale."""
    for label, losses in curves.items():
        values = np.ravel(losses)
        axes.semilogy(first_step + np.arange(len(values)), values, label=label)
    axes.set(xlabel="steps taken", ylabel="loss (logarithmic scale)")
    axes.locator_params(axis="x", integer=True)
    axes.legend()


def with_sliders(draw: Callable[..., None], **ranges: tuple[float, float, float, float]) -> None:
    """Show the figure of `draw`, with a slider for each named argument: (first value, low, high, step)."""
    sliders = [
        FloatSlider(
            value,
            min=low,
            max=high,
            step=step,
            description=name,
            readout_format=f".{len(f'{step:g}'.partition('.')[2])}f",
            continuous_update=False,
        )
        for name, (value, low, high, step) in ranges.items()
    ]

    # A widget, because an ordinary output can no longer be updated once the page has been reloaded.
    image = Image(layout={"max_width": "100%", "height": "auto", "align_self": "flex-start"})

    def redraw(_: Any = None) -> dict[str, Any]:
        with capture_output() as captured:
            draw(**{slider.description: slider.value for slider in sliders})
        picture = captured.outputs[-1].data
        mime = next(mime for mime in picture if mime.startswith("image/"))
        data = picture[mime]
        if isinstance(data, str):
            data = data.encode() if "svg" in mime else b64decode(data)
        image.format, image.value = mime.removeprefix("image/"), data
        return picture

    # The first picture is saved with the notebook too, for viewers that have no widgets.
    # The view is spelt out because ipywidgets 7, which Colab has, cannot give it as data.
    view = {"version_major": 2, "version_minor": 0, "model_id": VBox([*sliders, image]).model_id}
    display({"application/vnd.jupyter.widget-view+json": view} | redraw(), raw=True)
    display(Markdown("*No sliders, or no response? Run this cell again.*"))
    for slider in sliders:
        slider.observe(redraw, "value")
