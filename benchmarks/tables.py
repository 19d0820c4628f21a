"""How long one check of a function on a large DataFrame takes, beside pandas' own assert_frame_equal.

Run: python benchmarks/tables.py [--rows 100000]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
import pandas as pd

from course_utils.judge.case import Case
from course_utils.judge.explain import explain
from course_utils.judge.invoke import invoke
from course_utils.judge.observe import observe
from course_utils.judge.stored import dump_suite, load_suite
from course_utils.judge.suite import Checks, Suite
from course_utils.judge.verdict import judge

Answer = Callable[[pd.DataFrame], pd.DataFrame]


def sales(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "order": np.arange(rows),
            "customer": [f"customer {n}" for n in rng.integers(rows // 10, size=rows)],
            "shop": pd.Categorical(rng.choice(["north", "south", "east"], rows)),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=rows), "D"),
            "price": np.where(rng.random(rows) < 0.05, np.nan, rng.uniform(1, 50, rows)),
            "count": rng.integers(1, 9, rows),
        }
    )


def with_total(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(total=frame["price"] * frame["count"])


def one_cell_wrong(frame: pd.DataFrame) -> pd.DataFrame:
    result = with_total(frame)
    result.loc[len(result) - 1, "total"] = -1
    return result


def checks_for(frame: pd.DataFrame, ordered: bool) -> Checks:
    """As a learner has them: written to checks.json, and read back."""
    checks = Checks("f", 1, ("frame",), (), (), 1e-4, 1e-6, False, "", (Case(frame),), ordered=ordered)
    checks = replace(checks, expected=(observe(checks, checks.cases[0], partial(invoke, with_total, {})),))
    return load_suite(dump_suite(Suite("tables", {"f": checks}))).exercises["f"]


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)


def check(checks: Checks, answer: Answer, state: str) -> None:
    assert explain(judge(checks, partial(invoke, answer, {}))).state == state


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    frame = sales(parser.parse_args().rows)
    expected, in_order, any_order = with_total(frame), checks_for(frame, True), checks_for(frame, False)
    peer = seconds(lambda: pd.testing.assert_frame_equal(with_total(frame.copy()), expected))
    print(f"{len(frame):,} rows, 6 columns in and 7 out; processor time, median of 7")
    print(f"{'assert_frame_equal, on a right answer':42}{peer:6.3f} s")
    for title, checks, answer, state in [
        ("right", in_order, with_total, "passed"),
        ("right, rows reversed, ordered=False", any_order, lambda f: with_total(f)[::-1], "passed"),
        ("one cell wrong", in_order, one_cell_wrong, "failed"),
        ("a column wrong", in_order, lambda f: f.assign(total=f["price"]), "failed"),
        ("one cell wrong, reversed, ordered=False", any_order, lambda f: one_cell_wrong(f)[::-1], "failed"),
    ]:
        ours = seconds(partial(check, checks, answer, state))
        print(f"{title:42}{ours:6.3f} s {ours / peer:6.1f} times that")


if __name__ == "__main__":
    main()
