"""Marking one written question in a real browser: our page beside nbgrader's formgrader, in a Markdown table.

    python benchmarks/marking.py [--students N] [--answers N] [--formgrader-answers N]

Both are driven by their quickest keys. Times include the browser driver's own delay. To be quick to set up,
20 students are really graded, and the rest get their results with a written answer of their own.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from common import ROOT, class_notebooks, hand_in
from nbgrader.api import Gradebook

from course_utils.classroom.run import Options, grade_class
from course_utils.files import write_atomically
from course_utils.grading.work import read_work
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import attempt_of
from course_utils.record.course import Course, open_course
from course_utils.record.facts import Mark
from course_utils.record.ledger import load_grades, open_ledger

sys.path.insert(0, str(ROOT / "tests"))
from jupyter import browser_page, server

LESSON, QUESTION, GRADED = "03_word_embeddings", "starting_from_zero", 20
STOCK = "--ServerApp.jpserver_extensions=course_utils.classroom.formgrader=False"
SHOWN = "last => ![undefined, '', last].includes(document.getElementById('answer')?.dataset.who)"
READY = "last => location.pathname.split('/')[3] !== last && window.formgrader?.grades?.loaded"
FOCUSED = f"document.activeElement.id === '{QUESTION}'"
# The formgrader's keys wait for MathJax, which it fetches from the network. This one costs it no time.
MATHJAX = "MathJax = {Hub: {Startup: {signal: {Interest: (listener) => setTimeout(listener, 0, 'End')}}}}"


@dataclass
class Figures:
    start: float  # seconds from the command until its server listens
    first: float = 0
    nexts: list[float] = field(default_factory=list)
    keys: int = 0
    loads: int = 0


def make_class(folder: Path, size: int) -> Course:
    hand_in(folder, LESSON, class_notebooks(folder, LESSON, GRADED, seed=0))
    course, name = open_course(folder), f"{LESSON}.ipynb"
    grade_class(course, LESSON, Options())
    cards = [grade.card for grade in load_grades(course, LESSON) if QUESTION in grade.pending]
    clones, found = [], []
    for number in range(GRADED, size):
        card, student = cards[number % len(cards)], f"t{number:05d}"
        for step in (course.submitted, course.autograded):
            text = (step(card.student, LESSON) / name).read_text()
            write_atomically(step(student, LESSON) / name, text.replace(card.student, student))
        work = read_work(course.submitted(student, LESSON))
        answers = {key: text.replace(card.student, student) for key, text in card.answers.items()}
        clones.append(replace(card, student=student, work=work.digest, answers=answers))
        found.append(attempt_of(student, work))
    with open_ledger(Assignment(course, LESSON)) as ledger:
        ledger.note(found)
        ledger.add_cards(clones)
    return course


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def mark(page: Any, figures: Figures, count: int, keys: tuple[str, str], place: str, ready: str) -> None:
    """A score and then the next answer, `count` times. `place` tells one answer from another."""
    page.on("domcontentloaded", lambda _: setattr(figures, "loads", figures.loads + 1))
    for _ in range(count):
        last = page.evaluate(place)
        page.keyboard.press(keys[0])
        page.wait_for_timeout(100)  # far quicker than anybody reads
        start = time.perf_counter()
        page.keyboard.press(keys[1])
        page.wait_for_function(ready, arg=last)
        figures.nexts.append(time.perf_counter() - start)
        figures.keys += len(keys)


def ours(course: Course, page: Any, count: int) -> Figures:
    start = time.perf_counter()
    with server(course.root, "course", "mark", LESSON) as address:
        figures = Figures(time.perf_counter() - start)
        figures.first = seconds(lambda: (page.goto(address()), page.wait_for_function(SHOWN)))
        mark(page, figures, count, ("2", "Enter"), "document.getElementById('answer').dataset.who", SHOWN)
        page.get_by_text("All saved").wait_for()
    return figures


def theirs(course: Course, page: Any, count: int) -> Figures:
    with Gradebook(course.database.render_as_string(), course.directory.course_id) as gradebook:
        first = min(one.id for one in gradebook.notebook_submissions(LESSON, LESSON))
    start = time.perf_counter()
    with server(course.root, "jupyter", "lab", "--allow-root", STOCK) as address:
        figures = Figures(time.perf_counter() - start)
        page.add_init_script(MATHJAX)
        page.request.get(address("lab"))  # signs in
        url = address(f"formgrader/submissions/{first}/")
        figures.first = seconds(lambda: (page.goto(url), page.wait_for_function(READY)))
        page.locator(f"input#{QUESTION}").focus()
        mark(
            page,
            figures,
            count,
            ("1", "Control+."),
            "location.pathname.split('/')[3]",
            f"{READY} && {FOCUSED}",
        )
    return figures


def saved(course: Course) -> int:
    with open_ledger(Assignment(course, LESSON)) as ledger:
        return sum(map(len, ledger.of(Mark).values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--answers", type=int, default=40)
    parser.add_argument("--formgrader-answers", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, browser_page() as page:
        course = make_class(Path(scratch) / "course", options.students)
        other = page.context.browser.new_page()
        both = ours(course, page, options.answers), theirs(course, other, options.formgrader_answers)
        marks = saved(course)
    rows: dict[str, Callable[[Figures], float]] = {
        "keys an answer": lambda one: one.keys / len(one.nexts),
        "page loads an answer": lambda one: one.loads / len(one.nexts),
        "next answer, median (ms)": lambda one: 1000 * statistics.median(one.nexts),
        "next answer, slowest (ms)": lambda one: 1000 * max(one.nexts),
        "first answer, from opening the page (ms)": lambda one: 1000 * one.first,
        "starting the server (ms)": lambda one: 1000 * one.start,
    }
    print(f"| A class of {options.students:,} | `course mark` | formgrader | ratio |\n|---|--:|--:|--:|")
    for title, figure in rows.items():
        mine, other = map(figure, both)
        print(f"| {title} | {mine:,.0f} | {other:,.0f} | {f'{other / mine:.1f}' if mine else ''} |")
    print(f"\n{marks} of {sum(len(one.nexts) for one in both)} marks are in the record.")


if __name__ == "__main__":
    main()
