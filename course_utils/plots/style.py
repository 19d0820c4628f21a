"""One look for every figure: it reads in both of JupyterLab's themes, and without colour vision."""

from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler

# Okabe and Ito's palette. Lines also differ in dash, and points in marker, so colour is never the only cue.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#000000", "#56B4E9"]
DASHES: list[Any] = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)), (0, (1, 3))]
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS) + cycler(linestyle=DASHES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.25,
}


def figure(rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **options: Any) -> Any:
    """`(fig, axes)` as from `plt.subplots`, on an opaque white card."""
    with plt.rc_context(_STYLE):
        size = size or (min(11.0, 6.0 * columns), 3.8 * rows)
        return plt.subplots(rows, columns, figsize=size, layout="constrained", facecolor="white", **options)
