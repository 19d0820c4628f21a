"""How often `check` finds the faulty lines of wrong answers, and how long it takes.

The answers in wrong_answers/ were written by a model that saw only release/, and are model-labelled: each
mistake has the lines that it may fairly be blamed on. The search was tuned on the two batches in
`tuning`, and not on `fresh`.
"""

import argparse
import json
import linecache
import os
import statistics
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from course_utils.authoring.lesson import load_lesson
from course_utils.judge.case import Case
from course_utils.judge.local import local_call
from course_utils.judge.observe import observe
from course_utils.judge.result import Result
from course_utils.judge.suite import Checks, Suite
from course_utils.locate.apart import with_lines
from course_utils.student.answers import LiveAnswer
from course_utils.student.library import suite_in

ROOT = Path(__file__).parents[1]
BATCHES = Path(__file__).with_name("wrong_answers")


@dataclass(frozen=True)
class Row:
    answer: dict
    result: Result
    seconds: float
    processor_seconds: float  # the search's process included

    @property
    def shown(self):
        return {line.number for line in self.result.lines}

    @property
    def is_misplaced(self):
        """Some line that was shown belongs to no mistake."""
        return bool(self.shown.difference(*self.answer["faults"]))

    @property
    def is_located(self):
        """Every mistake has a line shown, and no other line is."""
        return all(self.shown & set(fault) for fault in self.answer["faults"]) and not self.is_misplaced

    @property
    def is_partly_located(self):
        return bool(self.shown) and not self.is_misplaced


def answers(batch):
    return [
        one for path in sorted((BATCHES / batch).rglob("*.json")) for one in json.loads(path.read_bytes())
    ]


@cache
def lesson(name):
    return load_lesson(ROOT / "source" / name)


def plain_suite(answer):
    """An exercise as barely as an author can declare one: cases, and no mistakes or hints."""
    name, namespace = answer["exercise"], {}
    exec(answer["solution"], namespace)
    checks = Checks(name, 1, (), (), (), 1e-4, 1e-6, False, "", tuple(Case(*c) for c in answer["cases"]))
    with local_call(namespace[name], namespace) as call:
        expected = tuple(observe(checks, case, call) for case in checks.cases)
    return Suite("plain", {name: replace(checks, expected=expected)})


def attempt(answer, code):
    """`code`, run as a cell of a notebook in which all else is right."""
    name, namespace = answer["exercise"], {"__name__": "__main__"}
    if answer["lesson"] == "plain":
        suite, cells = plain_suite(answer), [code]
    else:
        suite = suite_in(ROOT / "release" / answer["lesson"])
        imports = [source for source, is_demo in suite.given if not is_demo]
        cells = [*imports, *map(lesson(answer["lesson"]).solution, suite.earlier(name)), code]
    for cell in cells:
        file = f"<cell {hash(cell)}>"
        linecache.cache[file] = (len(cell), None, cell.splitlines(keepends=True), file)
        exec(compile(cell, file, "exec"), namespace)
    return LiveAnswer(suite, name, namespace[name], namespace)


def processor_time():
    return time.process_time() + os.times().children_user + os.times().children_system


def measure(answer, code):
    one = attempt(answer, code)
    start, used = time.perf_counter(), processor_time()
    result = with_lines(one.result(), one.checks, one.function, one.namespace)
    return Row(answer, result, time.perf_counter() - start, processor_time() - used)


def table(rows):
    groups = {
        "all": rows,
        "one mistake": [row for row in rows if len(row.answer["faults"]) == 1],
        "two mistakes": [row for row in rows if len(row.answer["faults"]) > 1],
        "the lessons": [row for row in rows if row.answer["lesson"] != "plain"],
        "plain Python": [row for row in rows if row.answer["lesson"] == "plain"],
    }
    columns = {
        "named": lambda row: bool(row.result.mistake),
        "named or located": lambda row: bool(row.result.mistake) or row.is_located,
        "located": lambda row: row.is_located,
        "at least one": lambda row: row.is_partly_located,
        "a wrong line": lambda row: row.is_misplaced,
    }
    print(f"{'':14}{'answers':>8}" + "".join(f"{name:>18}" for name in columns))
    for name, group in groups.items():
        counts = [sum(map(test, group)) for test in columns.values()]
        print(f"{name:14}{len(group):8}" + "".join(f"{n:11} {n / max(len(group), 1):6.1%}" for n in counts))


def times(label, rows):
    for clock, field in (("by the clock", "seconds"), ("of processor", "processor_seconds")):
        seconds = [getattr(row, field) for row in rows]
        print(
            f"{label} checks, {clock}: median {statistics.median(seconds):.3f} s, most {max(seconds):.3f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batch", nargs="?", default="fresh", choices=["fresh", "tuning"])
    parser.add_argument("--every", type=int, default=3, help="take every Nth answer; 1 for them all")
    options = parser.parse_args()
    chosen = answers(options.batch)[:: options.every]
    rows = [measure(answer, answer["code"]) for answer in chosen]
    failing = [row for row in rows if row.result.state != "passed"]
    table(failing)
    print(f"Left out, as they pass the checks: {len(rows) - len(failing)}")
    times("Failing", failing)
    right = [a.get("solution") or lesson(a["lesson"]).solution(a["exercise"]) for a in chosen]
    times("Passing", list(map(measure, chosen, right)))


if __name__ == "__main__":
    main()
