"""Two ways to draw the same thing agree, and a figure that shows something else does not."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from course_utils.judge.compare import difference
from course_utils.judge.figures import describe, unseen
from course_utils.judge.wire import decode, encode

DATA = pd.DataFrame({"x": [3.0, 1, 2, 5], "y": [2.0, 4, 8, 1], "g": list("abab"), "year": range(2020, 2024)})
MONTHS = pd.Series([1.0, 3, 2], pd.date_range("2024-01-31", periods=3, freq="ME"))
POINTS = "for k, p in d.groupby('g'): plt.scatter(p.x, p.y, label=k)\nplt.legend()"
LINES = "plt.plot(d.x, label='x'); plt.plot(d.y, label='y'); plt.legend()"


def drawn(code):
    with unseen() as made:
        exec(code, {"plt": plt, "np": np, "pd": pd, "d": DATA, "months": MONTHS})
    return decode(encode(describe(made, ordered=True)))


def differ(got, expected):
    return difference(drawn(got), drawn(expected), 1e-4, 1e-6)


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        ("plt.plot(d.x[::-1], d.y[::-1], 'ro')", "plt.scatter(d.x, d.y)"),
        ("import seaborn; seaborn.scatterplot(d, x='x', y='y', hue='g')", POINTS),
        ("import seaborn; seaborn.barplot(d, x='year', y='y')", "plt.bar(d.year, d.y)"),
        ("import seaborn; seaborn.histplot(d.y, bins=3)", "plt.hist(d.y, bins=3)"),
        ("d[['y', 'x']].plot()", LINES),
        ("plt.plot(d.x); plt.plot(d.y); plt.legend(['x', 'y'])", LINES),
        ("d.plot.bar('year', 'y')", "plt.bar(d.year, d.y)"),
        ("import seaborn; seaborn.barplot(d, x='y', y='g')", "plt.barh(['b', 'a'], [2.5, 5])"),
        ("plt.plot(d.x); plt.show(); plt.plot(d.y)", "d[['x', 'y']].plot(subplots=True, legend=False)"),
        ("pd.Series(range(12), [*'abcdefghijkl']).plot()", "plt.plot([*'abcdefghijkl'], range(12))"),
        ("months.plot()", "plt.plot(months.index, months.values)"),
        ("plt.figure(); plt.figure(); plt.plot(d.y); plt.suptitle('T')", "plt.plot(d.y); plt.title('T')"),
        ("plt.imshow(np.eye(2), cmap='gray'); plt.colorbar()", "plt.imshow(np.eye(2))"),
        ("d.y.plot.pie(labels=list('pqrs'))", "plt.pie(d.y, labels=list('pqrs'))"),
    ],
)
def test_the_same_figure(got, expected):
    assert differ(got, expected) is None


@pytest.mark.parametrize(
    ("got", "expected", "words"),
    [
        ("plt.scatter(d.y, d.x)", "plt.scatter(d.x, d.y)", "the points' x"),
        (POINTS.replace("label=k", "label='ba'[k == 'b']"), POINTS, "the legend's name for point 1"),
        ("plt.plot(d.x); plt.plot(d.y); plt.legend(['y', 'x'])", LINES, "the legend's name for line 1"),
        ("plt.plot(d.x); plt.plot(d.y)", LINES, "expected the legend's name"),
        ("plt.barh(d.year, d.y)", "plt.bar(d.year, d.y)", "4 horizontal bars"),
        ("plt.bar(list('qprs'), d.y)", "plt.bar(list('pqrs'), d.y)", "place[0] is 'q', expected 'p'"),
        ("plt.hist(d.y, bins=2)", "plt.hist(d.y, bins=3)", "2 bars"),
        ("d[['x', 'y']].plot.bar()", "d[['x', 'y']].plot.bar(stacked=True)", "bars'"),
        ("plt.plot(d.y)", "plt.semilogy(d.y)", "the y scale"),
        ("plt.plot(d.y); plt.axhline(2)", "plt.plot(d.y); plt.axhline(3)", "horizontal rule 1 is 2"),
        ("d[['y', 'x']].plot(subplots=True)", "d[['x', 'y']].plot(subplots=True)", "in panel 1"),
    ],
)
def test_another_figure(got, expected, words):
    assert words in differ(got, expected)
