"""DataFrames and Series: they cross the pipe whole, and are compared by their labels."""

import datetime

import numpy as np
import pandas as pd
import pytest

from course_utils.judge.compare import Likeness
from course_utils.judge.wire import decode, encode
from course_utils.sandbox.channel import pack, unpack

DAYS = pd.to_datetime(["2024-03-30", "2024-03-31", None, "2024-04-02"])
EVERYTHING = pd.DataFrame(
    {
        "int": np.int16([1, 2, 3, 4]),
        "float": [0.5, np.nan, np.inf, -1.0],
        "bool": [True, False, True, True],
        "text": ["a", "", None, "é\n"],
        "nul": ["a\0b", "c", "d", "e"],
        "string": pd.array(["a", None, "b", "a"], dtype="string"),
        "Int64": pd.array([2**60 + 1, None, 3, 4], dtype="Int64"),
        "boolean": pd.array([True, None, False, True], dtype="boolean"),
        "category": pd.Categorical(["lo", "hi", None, "lo"], ["lo", "mid", "hi"], ordered=True),
        "date": DAYS,
        "zoned": DAYS.tz_localize("Europe/Paris"),
        "gap": DAYS - DAYS[0],
        "month": DAYS.to_period("M"),
        "bin": pd.cut([1, 5, 9, 20], [0, 4, 10]),
        "day": [datetime.date(2024, 1, n) for n in (1, 2, 3, 4)],
        "mixed": [1, "a", [2, 3], None],
        "none": [np.nan] * 4,
    }
)
BIRDS = pd.DataFrame({"kind": ["tit", "jay", "owl"], "wing": [1.5, 2.5, 3.5], "tail": [4.0, 5.0, 6.0]})
BY_KIND = BIRDS.set_index("kind")


def sent(value):
    return decode(unpack(pack(encode(value))))


def differ(got, expected, **options):
    return Likeness(1e-4, 1e-6, **options).difference(sent(got), sent(expected), "it")


@pytest.mark.parametrize(
    "frame",
    [
        EVERYTHING,
        EVERYTHING.iloc[:0],
        EVERYTHING.set_index(["text", "date"]),
        EVERYTHING.set_index("bin"),
        EVERYTHING[["int", "int"]].iloc[[3, 1]],
        EVERYTHING.groupby("category")[["int", "float"]].agg(["min", "max"]),
        pd.DataFrame(),
    ],
)
def test_a_frame_arrives_as_it_was(frame):
    pd.testing.assert_frame_equal(sent(frame), frame)
    assert differ(frame, frame, dtypes=True, index=True) is None
    assert differ(frame.iloc[::-1], frame, ordered=False) is None


@pytest.mark.parametrize("name", EVERYTHING.columns[:-1])
def test_any_column_that_differs_is_named(name):
    pd.testing.assert_series_equal(sent(EVERYTHING[name]), EVERYTHING[name])
    moved = EVERYTHING.assign(**{name: EVERYTHING[name].iloc[[1, 2, 3, 0]].array})
    assert differ(moved, EVERYTHING).startswith(f"it[{name!r}] in row ")
    assert differ(moved, EVERYTHING, ordered=False)


@pytest.mark.parametrize(
    ("got", "expected", "options"),
    [
        (BIRDS[["tail", "kind", "wing"]], BIRDS, {}),
        (BIRDS[1:].reset_index(drop=True), BIRDS[1:], {}),
        (BIRDS.astype({"kind": "category", "tail": "Int64", "wing": "float32"}), BIRDS, {}),
        (BIRDS.astype(object), BIRDS, {}),
        (BY_KIND.rename_axis(None).wing.rename("w"), BY_KIND.wing, {}),
        (BY_KIND.sort_index(), BY_KIND, {"ordered": False}),
        (BY_KIND.reset_index(drop=True), BY_KIND, {"index": False}),
        (BIRDS.set_index(["tail", "kind"]), BIRDS.set_index(["kind", "tail"]), {}),
        (pd.Series(DAYS[:2].date), pd.Series(DAYS[:2].as_unit("ns")), {}),
        (BIRDS.kind, ["tit", "jay", "owl"], {}),
        (BIRDS.wing, np.array([1.5, 2.5, 3.5]), {}),
        (BIRDS.columns, ["kind", "wing", "tail"], {}),
        (DAYS[0], datetime.date(2024, 3, 30), {}),
        ([("b", 1), ("a", 2.0)], [["a", 2], ["b", 1]], {"ordered": False}),
    ],
)
def test_another_form_of_the_right_table_passes(got, expected, options):
    assert differ(got, expected, **options) is None


@pytest.mark.parametrize(
    ("got", "expected", "options", "words"),
    [
        (
            BIRDS.set_axis(["kind", "tail", "wing"], axis=1),
            BIRDS,
            {},
            "it['wing'] in row 0 ('tit') is 4, expected 1.5",
        ),
        (BY_KIND.replace(2.5, np.nan), BY_KIND, {}, "it['wing'] in the row 'jay' is missing, expected 2.5"),
        (BIRDS.sort_values("kind"), BIRDS, {}, "the right rows in another order"),
        (BIRDS[:2], BIRDS, {}, "has 2 rows, expected 3: it has no row with 'kind' 'owl'"),
        (BIRDS.iloc[[0, 0, 1]], BIRDS, {"ordered": False}, "has 2 rows with 'kind' 'tit', expected 1"),
        (BIRDS.assign(extra=1), BIRDS, {}, "has a column 'extra'"),
        (BIRDS[["kind", "wing"]], BIRDS, {}, "expected 'tail'"),
        (BIRDS, BY_KIND, {}, "'kind' as a column, expected it as the index"),
        (BIRDS.wing, BY_KIND.wing, {}, "has an index of integers"),
        (
            BY_KIND.wing.set_axis(["jay", "tit", "owl"]),
            BY_KIND.wing,
            {"ordered": False},
            "the row 'jay' is 1.5",
        ),
        (pd.Series([2, 1], [5, 7]), pd.Series([5, 5, 6]).value_counts(), {}, "1 row with label 7"),
        (BIRDS.wing[:1], 1.5, {}, "expected one number"),
        ({"a": 1}, {"a": 1, "b": 2}, {}, "too few keys, expected 'b' as well"),
        (set(range(99)), set(range(98)), {}, "has the item 98, expected no such item"),
        ([[1], [2]], [1, 2], {}, "it[0] is [1], expected one number"),
        (BIRDS[["wing"]], BIRDS.wing, {}, "expected a Series"),
        (BIRDS.to_numpy(), BIRDS, {}, "expected a DataFrame"),
        (pd.Series(DAYS).astype(str), pd.Series(DAYS), {}, "holds text, expected dates"),
        (BIRDS.astype({"tail": int}), BIRDS, {"dtypes": True}, "holds integers, expected floats"),
        (BIRDS[1:].reset_index(drop=True), BIRDS[1:], {"index": True}, "label 0"),
    ],
)
def test_a_wrong_table_fails_by_column_and_row(got, expected, options, words):
    assert words in differ(got, expected, **options)


@pytest.mark.parametrize("seed", range(20))
def test_rows_match_in_any_order_despite_ties_and_rounding(seed):
    rng = np.random.default_rng(seed)
    expected = pd.DataFrame({"a": rng.integers(0, 3, 40) / 3, "b": rng.integers(0, 9, 40) / 7})
    got = (expected * (1 + rng.normal(0, 1e-7, expected.shape))).sample(frac=1, random_state=rng)
    assert differ(got, expected, ordered=False) is None
    got.iloc[rng.integers(40), rng.integers(2)] += 0.01
    assert differ(got, expected, ordered=False)


@pytest.mark.parametrize(
    "body",
    [
        ["frame", ["range", None, 0, 10**12, 1], ["range", None, 0, 0, 1], []],
        ["series", ["range", None, 0, 2, 1], None, ["numbers", encode(np.zeros(3))]],
        ["series", ["range", None, 0, 1, 1], None, ["time", encode(np.zeros(1, int)), "O", None]],
        ["pickle", b""],
    ],
)
def test_a_malformed_table_is_refused(body):
    with pytest.raises(ValueError):
        decode({"pandas": body})
