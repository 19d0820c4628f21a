"""What a matplotlib figure plots and how it is labelled, whichever calls drew it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import matplotlib.pyplot as plt
import numpy as np
from matplotlib._pylab_helpers import Gcf
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_utils.judge.marks import Marks, read_marks
from course_utils.judge.wire import Facts


@contextmanager
def unseen() -> Iterator[list[Figure]]:
    """Figures that are made inside are never shown, and the learner's open ones are left alone.

    Yields a list, which ends up holding those that were shown or left open or, if none, those closed last.
    """
    made: list[Figure] = []
    closed: list[Figure] = []
    close, before = plt.close, Gcf.figs.copy()

    def drawn() -> list[Figure]:
        figures = [manager.canvas.figure for _, manager in sorted(Gcf.figs.items())]
        return [figure for figure in figures if any(axes.has_data() for axes in figure.axes)]

    def closing(*which: Any, **named: Any) -> None:
        closed[:] = drawn() or closed
        close(*which, **named)

    def showing(*_args: Any, **_kwargs: Any) -> None:
        made.extend(drawn())
        close("all")  # as in a notebook, where the next plot then starts a new figure

    Gcf.figs.clear()
    try:
        with plt.ioff(), patch.object(Figure, "show"), patch.multiple(plt, show=showing, close=closing):
            yield made
    finally:
        showing()
        made[:] = made or closed
        Gcf.figs.update(before)


def figures_in(value: Any) -> list[Figure]:
    """Those that `value` is, holds or belongs to: it may be an Axes, or one of seaborn's grids."""
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return list(dict.fromkeys(figure for item in value for figure in figures_in(item)))
    figure = value if isinstance(value, Figure) else getattr(value, "figure", None)
    return [figure] if isinstance(figure, Figure) else []


def describe(figures: list[Figure], ordered: bool) -> tuple[Facts, Facts]:
    """What is plotted, and the labels. Panels are numbered as one reads them."""
    every = [axes for figure in figures for axes in sorted(figure.axes, key=_place)]
    panels = [(axes, read_marks(axes, ordered)) for axes in every if not hasattr(axes, "_colorbar")]
    panels = [(axes, marks) for axes, marks in panels if marks.summary]
    if not panels:
        return Facts({"what is drawn": "nothing"}), Facts()
    plotted, labels = Facts({"the number of panels": len(panels)}), Facts()
    for number, (axes, marks) in enumerate(panels, 1):
        within = f"in panel {number}, " if panels[1:] else ""
        facts = {"what is drawn": marks.summary} | marks.facts
        facts |= {"the x scale": axes.get_xscale(), "the y scale": axes.get_yscale()}
        plotted |= {within + name: value for name, value in facts.items()}
        labels |= {within + name: value for name, value in _labels(axes, marks, len(panels) == 1).items()}
    if panels[1:] and (title := figures[0].get_suptitle()):
        labels["the figure's title"] = title
    return plotted, labels


def _place(axes: Axes) -> tuple[float, float]:
    box = axes.get_position(original=True)
    return -round(box.y1, 2), round(box.x0, 2)


def _labels(axes: Axes, marks: Marks, is_alone: bool) -> dict[str, Any]:
    figure: Any = axes.figure
    title = axes.get_title() or axes.get_title("left") or axes.get_title("right")
    texts = {
        "the title": title or (figure.get_suptitle() if is_alone else ""),
        "the x label": axes.get_xlabel() or figure.get_supxlabel(),
        "the y label": axes.get_ylabel() or figure.get_supylabel(),
    } | {f"the legend's name for {mark}": name for mark, name in marks.names.items()}
    return {name: text for name, text in texts.items() if text.strip()}
