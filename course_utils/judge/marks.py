"""The lines, points, bars, wedges and images in one panel, as data. Colours and styles are left out."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import collections, dates, patches, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryFormatter
from matplotlib.colors import to_hex
from matplotlib.container import BarContainer
from matplotlib.lines import Line2D

from course_utils.wording import counted

_NO_LINE = ("None", "none", "", " ")


@dataclass
class Marks:
    counts: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # what the legend calls each mark

    @property
    def summary(self) -> str:
        return ", ".join(self.counts)

    def count(self, number: int, noun: str) -> None:
        if number:
            self.counts.append(counted(number, noun))


def read_marks(axes: Axes, ordered: bool) -> Marks:
    marks, legend = Marks(), _Legend(axes)
    _read_lines(marks, axes, legend)
    _read_points(marks, axes, legend)
    _read_bars(marks, axes, legend, ordered)
    wedges = [
        (w.get_label(), (w.theta2 - w.theta1) / 360) for w in axes.patches if isinstance(w, patches.Wedge)
    ]
    marks.count(len(wedges), "wedge")
    marks.facts |= {
        f"the share of the wedge {name or i!r}": float(x) for i, (name, x) in enumerate(wedges, 1)
    }
    meshes = [mesh for mesh in axes.collections if isinstance(mesh, collections.QuadMesh)]
    images: list[Any] = [
        np.ma.filled(np.ma.asarray(one.get_array(), float), np.nan) for one in (*axes.images, *meshes)
    ]
    marks.count(len(images), "image")
    marks.facts |= {f"image {number}": image for number, image in enumerate(images, 1)}
    return marks


class _Legend:
    """Names a mark as a reader would: by its colour, or by its own label where colours are shared."""

    def __init__(self, axes: Axes):
        legend = axes.get_legend() or next(iter(axes.figure.legends), None)
        entries = zip(legend.legend_handles, legend.get_texts(), strict=False) if legend else ()
        self.by_colour: dict[str, list[str]] = defaultdict(list)
        for handle, text in entries:
            self.by_colour[_colours(handle)[0]].append(text.get_text())

    def name(self, colour: str, label: Any) -> str:
        names = self.by_colour.get(colour, [])
        if label in names:
            return str(label)
        return names[0] if len(names) == 1 else ""


def _colours(artist: Any) -> list[str]:
    if isinstance(artist, Line2D):
        return [to_hex(artist.get_color())]
    faces = np.reshape(artist.get_facecolor() if hasattr(artist, "get_facecolor") else [], (-1, 4))
    distinct, places = np.unique(faces, axis=0, return_inverse=True)
    codes = [to_hex(tuple(face)) for face in distinct]
    return [codes[place] for place in places.ravel()] or [""]


def _read_off(axis: Axis, places: Any) -> list[Any]:
    """Each place as the axis shows it: a number, or the nearest name where it has names."""
    formatter = axis.get_major_formatter()
    named = isinstance(formatter, StrCategoryFormatter | ticker.FixedFormatter) or (
        isinstance(formatter, ticker.FuncFormatter)
        and isinstance(axis.get_major_locator(), ticker.FixedLocator)
    )
    places, ticks = np.asarray(places, float), np.asarray(axis.get_majorticklocs() if named else [])
    if not len(ticks):
        return list(places.tolist())
    names = [_as_number(text) for text in formatter.format_ticks(list(ticks))]
    if all(isinstance(name, float) for name in names) and np.allclose(names, ticks):
        return list(places.tolist())
    nearest = abs(places[:, None] - ticks).argmin(axis=1)
    return [names[i] if abs(x - ticks[i]) <= 0.5 else float(x) for x, i in zip(places, nearest, strict=True)]


def _as_number(text: str) -> Any:
    """pandas writes a bar's year or date as text, where matplotlib would put the bar at that number."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?", text):
        return float(dates.date2num(np.datetime64(text)))
    return float(text) if re.fullmatch(r"-?\d+(\.\d*)?", text) else text


def _pairs(axes: Axes, data: Any) -> list[tuple[Any, Any]]:
    data = np.ma.filled(np.ma.asarray(data, float), np.nan).reshape(-1, 2)
    data = data[np.isfinite(data).all(axis=1)]
    return list(zip(_read_off(axes.xaxis, data[:, 0]), _read_off(axes.yaxis, data[:, 1]), strict=True))


def _line_data(axes: Axes, line: Line2D) -> list[tuple[Any, Any]]:
    data, frequency = np.array(line.get_xydata(), float), getattr(axes, "freq", None)
    if frequency and len(data):  # pandas counts regular dates in periods
        import pandas as pd

        periods = pd.PeriodIndex.from_ordinals(data[:, 0].astype(np.int64), freq=frequency)
        is_weekly = periods.freqstr.startswith("W")
        data[:, 0] = dates.date2num(periods.end_time.normalize() if is_weekly else periods.start_time)
    elif len(data) > 1 and isinstance(axes.xaxis.get_major_locator(), dates.DateLocator):
        data[:, 0] = _period_starts(data[:, 0])
    return _pairs(axes, data)


def _period_starts(days: np.ndarray) -> np.ndarray:
    """pandas draws the last day of a month, quarter or year at its first."""
    following = np.datetime64(dates.get_epoch(), "D") + np.nan_to_num(days).astype(np.int64) + 1
    months = following.astype("M8[M]")
    if (days % 1).any() or (months != following).any():
        return days
    span = next(span for span in (12, 3, 1) if not (months.astype(np.int64) % span).any())
    return dates.date2num((months - span).astype("M8[D]"))


def _order(row: Any) -> Any:
    """Sorts names and numbers alike, whatever their rounding errors."""
    return [(isinstance(x, str), x if isinstance(x, str) else float(f"{x + 0.0:.6g}")) for x in row]


def _read_lines(marks: Marks, axes: Axes, legend: _Legend) -> None:
    lines, rules = [], []
    for line in axes.lines:
        if line.get_linestyle() in _NO_LINE or not len(np.asarray(line.get_xydata())):
            continue
        name, (x, y) = legend.name(_colours(line)[0], line.get_label()), np.asarray(line.get_xydata())[0]
        if line.get_transform() is axes.get_yaxis_transform("grid"):
            rules.append(("horizontal", float(y), name))
        elif line.get_transform() is axes.get_xaxis_transform("grid"):
            rules.append(("vertical", float(x), name))
        elif (pairs := _line_data(axes, line)) and not _is_error_bar(axes, line):
            if isinstance(pairs[0][0], str):  # pandas keeps only some of the names along a line
                pairs[1:] = [(f"name {place}", y) for place, (_, y) in enumerate(pairs[1:], 2)]
            lines.append((pairs, name))
    marks.count(len(lines), "line")
    lines.sort(key=lambda line: [_order(pair) for pair in line[0]])
    for number, (pairs, name) in enumerate(lines, 1):
        marks.facts[f"line {number}'s x"], marks.facts[f"line {number}'s y"] = zip(*pairs, strict=True)
        marks.names[f"line {number}"] = name
    for way in ("horizontal", "vertical"):
        found = sorted(rule[1:] for rule in rules if rule[0] == way)
        marks.count(len(found), f"{way} rule")
        for number, (place, name) in enumerate(found, 1):
            marks.facts[f"{way} rule {number}"], marks.names[f"{way} rule {number}"] = place, name


def _is_error_bar(axes: Axes, line: Line2D) -> bool:
    """seaborn adds them to bars unasked."""
    data = np.asarray(line.get_xydata())
    bars = [group for group in axes.containers if isinstance(group, BarContainer)]
    along = [int(group.orientation == "horizontal") for group in bars]
    return len(data) == 2 and any(data[0, axis] == data[1, axis] for axis in along)


def _read_points(marks: Marks, axes: Axes, legend: _Legend) -> None:
    """`scatter`, and `plot` with no line, in any order and any number of calls."""
    points = []
    for line in axes.lines:
        if line.get_linestyle() in _NO_LINE and line.get_marker() not in (*_NO_LINE, "_", "|"):
            name = legend.name(_colours(line)[0], line.get_label())
            points += [(*pair, name) for pair in _line_data(axes, line)]
    for group in axes.collections:
        if isinstance(group, collections.PathCollection):
            group.update_scalarmappable()
            data: Any = np.ma.filled(np.ma.asarray(group.get_offsets(), float), np.nan)
            colours = np.resize(_colours(group), len(data))
            for colour in set(colours):
                name = legend.name(colour, group.get_label())
                points += [(*pair, name) for pair in _pairs(axes, data[colours == colour])]
    marks.count(len(points), "point")
    if points:
        xs, ys, names = zip(*sorted(points, key=_order), strict=True)
        marks.facts |= {"from left to right, the points' x": xs, "from left to right, the points' y": ys}
        _name_groups(marks, "point", names)


def _read_bars(marks: Marks, axes: Axes, legend: _Legend, ordered: bool) -> None:
    """A histogram is bars too. An empty bar cannot be seen, and libraries differ on whether they draw one."""
    for way, axis, along in (("bar", axes.xaxis, 0), ("horizontal bar", axes.yaxis, 1)):
        found = []
        for group in axes.containers:
            if isinstance(group, BarContainer) and (group.orientation == "horizontal") == bool(along):
                for bar in group.patches:
                    size, centre = (bar.get_width(), bar.get_height()), bar.get_center()[along]
                    if size[along] and abs(size[1 - along]) > 0:
                        name = legend.name(_colours(bar)[0], group.get_label())
                        found.append((float(centre), bar.get_xy()[1 - along], float(size[1 - along]), name))
        marks.count(len(found), way)
        if found:
            centres, bases, lengths, names = zip(
                *sorted(found, key=_order)[:: -1 if axis.get_inverted() else 1], strict=True
            )
            bars = list(zip(_read_off(axis, centres), lengths, map(float, bases), names, strict=True))
            places, lengths, bases, names = zip(*(bars if ordered else sorted(bars, key=_order)), strict=True)
            length = "length" if along else "height"
            marks.facts |= {f"the {way}s' place": places, f"the {way}s' {length}": lengths}
            marks.facts[f"the {way}s' base"] = bases
            _name_groups(marks, way, names)


def _name_groups(marks: Marks, noun: str, names: tuple[str, ...]) -> None:
    """Of more than 200 marks, an even sample."""
    step = len(names) // 200 + 1
    marks.names |= {f"{noun} {i + 1} from the left": names[i] for i in range(0, len(names), step)}
