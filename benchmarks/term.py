"""One lesson's commands, alone in a course and then among 14 other assignments of the same class.

    python benchmarks/term.py [--students 2000] [--seed N]

The others are copies of lesson 03 under other names. Each is imported for real, and given the first
one's results and a mark for every written answer, without being run.
"""

import argparse
import json
import random
import shutil
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

from common import class_notebooks, timed

from course_utils.lms.intake import import_download
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course, open_course
from course_utils.record.ledger import load_grades, open_ledger

LESSON = "03_word_embeddings"
COMMANDS = {
    "grade, with nothing new": ["grade", LESSON],
    "grade one again": ["grade", LESSON, "--student", "s001_1", "--force"],
    "import the download again": ["grade", LESSON, "download.zip"],
    "settle": ["settle", LESSON],
    "export": ["export", LESSON],
    "feedback": ["feedback", LESSON],
}


def write_download(path: Path, notebooks: dict[str, str]) -> None:
    with zipfile.ZipFile(path, "w") as download:
        for number, (student, text) in enumerate(notebooks.items(), 1):
            download.writestr(f"{student}_{number}_{number}_{LESSON}.ipynb", text)


def fill_term(course: Course, students: list[str]) -> None:
    cards = {grade.student: grade.card for grade in load_grades(course, LESSON)}
    write_download(course.root / "other.zip", dict.fromkeys(students, "{}"))
    for number in range(14):
        shutil.copytree(course.source(LESSON), course.source(name := f"week_{number}"))
        import_download(course, name, course.root / "other.zip")
        with open_ledger(assignment := Assignment(course, name)) as ledger:
            ledger.add_cards(
                [
                    replace(cards[g.student], work=g.card.work, checks=assignment.checks)
                    for g in ledger.grades()
                ]
            )
            ledger.add([grade.mark(key, 1) for grade in ledger.grades() for key in grade.card.unmarked])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "course")
        notebooks = class_notebooks(folder, LESSON, options.students, options.seed)
        write_download(folder / "download.zip", {key: json.dumps(one) for key, one in notebooks.items()})
        timed(folder, "course", "grade", LESSON, "download.zip")
        timed(folder, "course", "feedback", LESSON)

        def measure() -> list[float]:
            return [
                min(timed(folder, "course", *words).seconds for _ in range(2)) for words in COMMANDS.values()
            ]

        alone = measure()
        fill_term(open_course(folder), list(notebooks))
        print(f"Seed {options.seed}.\n\n| {options.students:,} students | Alone | Among 15 |\n|:--|--:|--:|")
        for what, first, second in zip(COMMANDS, alone, measure(), strict=True):
            print(f"| {what} | {first:.2f} s | {second:.2f} s |")
        print(f"| `course export --all` | | {timed(folder, 'course', 'export', '--all').seconds:.2f} s |")


if __name__ == "__main__":
    main()
