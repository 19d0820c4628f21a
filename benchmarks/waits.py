"""Everything else that a user waits for. Prints a Markdown table.

    python benchmarks/waits.py [--seed N] [--skip-lessons]

Each figure is the median of three runs in new processes, except for whole lessons and imports.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import zipfile
from pathlib import Path

from common import ROOT, class_notebooks, timed

from course_utils.authoring.lesson import load_lesson

LESSON = "03_word_embeddings"
LESSONS = sorted(path.parent for path in ROOT.glob("source/*/exercises.py"))
CORPUS = """
from course_utils import *
tokens = tokenize("\\n".join(load_plays().values()))
"""
# A new process for each lesson, so its first check also pays for loading the cases.
CHECKS = """
import contextlib, io, time
namespace, times = {}, []
for source in SOURCES: exec(source, namespace)
for name, answer in ANSWERS:
    scope = dict(namespace); exec(answer, scope)
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter(); exec(f"check({name})", scope); times.append(time.perf_counter() - start)
print(max(times))
"""
BATCHES = """
import itertools, time
word2Ind, _ = get_dict(tokens := tokens[:SIZE])
start = time.perf_counter()
for _ in itertools.islice(get_batches(tokens, word2Ind, len(word2Ind), 2, 64), 1000): pass
print(time.perf_counter() - start)
"""
BUTTON = """
import time
from nbgrader.apps import NbGraderAPI
from course_utils.record.course import open_course
course = open_course()
start = time.perf_counter()
assert NbGraderAPI(course.directory, config=course.config).autograde(LESSON, STUDENT)["success"]
print(time.perf_counter() - start)
"""


def row(what: str, seconds: float) -> None:
    print(f"| {what} | {seconds:.2f} s |", flush=True)


def command(folder: Path, *words: object, status: int = 0) -> float:
    return statistics.median(timed(folder, *words, status=status).seconds for _ in range(3))


def inside(folder: Path, script: str, **constants: object) -> float:
    """The time that `script` prints of itself."""
    (folder / "script.py").write_text(f"globals().update({constants!r})\n{script}")
    found = []
    for _ in range(3):
        timed(folder, sys.executable, "script.py")
        found.append(float((folder / "log.txt").read_text().split()[-1]))
    return statistics.median(found)


def learner(folder: Path, seed: int, whole_lessons: bool) -> None:
    python = sys.executable, "-c"
    row("Python alone, for scale", command(folder, *python, "pass"))
    row("`import course_utils`", command(folder, *python, "import course_utils"))
    row("`from course_utils import check`", command(folder, *python, "from course_utils import check"))
    row("`course --help`", command(folder, "course", "--help"))
    row("Loading and tokenizing the plays", command(folder, *python, CORPUS))
    for size in (20_000, 835_000):
        row(
            f"`get_batches`: 1,000 batches of 64 from {size:,} words",
            inside(folder, CORPUS + BATCHES, SIZE=size),
        )
    checks, notebooks = [], []
    for source in LESSONS:
        lesson, place = load_lesson(source), folder / source.name
        work = class_notebooks(place, lesson.name, 3, seed)["s001"]
        (place / "mine.ipynb").write_text(json.dumps(work))
        notebooks.append(command(place, "course", "check", "mine.ipynb"))
        answers = [
            (name, answer.code(lesson.solution(name)))
            for name, exercise in lesson.exercises.items()
            for answer in exercise.right_answers + exercise.wrong_answers
        ]
        checks.append(inside(place, CHECKS, SOURCES=lesson.program, ANSWERS=answers))
        if whole_lessons:
            notebook = place / "source" / lesson.name / f"{lesson.name}.ipynb"
            row(f"{lesson.name}, top to bottom", timed(place, "jupyter", "execute", notebook).seconds)
    row("`check`: the slowest of every right answer and known mistake", max(checks))
    row("`course check`: the slowest lesson", max(notebooks))


def instructor(folder: Path, size: int, seed: int) -> None:
    notebooks = class_notebooks(folder, LESSON, size, seed)
    sheet = [f"Student,ID,Section,{LESSON} (1)", "Points Possible,,,25"]
    with zipfile.ZipFile(folder / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, (student, notebook) in enumerate(notebooks.items(), 1):
            download.writestr(f"{student}_{number}_{number}_{LESSON}.ipynb", json.dumps(notebook, indent=1))
            sheet.append(f"{student},{number},A,")
    (folder / "sheet.csv").write_text("\n".join(sheet))
    one = ["--student", "s001_1", "--force"]
    row(
        f"{size:,}: import, and grade one",
        timed(folder, "course", "grade", LESSON, "download.zip", *one).seconds,
    )
    timed(folder, "course", "grade", LESSON)
    row(f"{size:,}: grade one again", command(folder, "course", "grade", LESSON, *one))
    row(
        f"{size:,}: the formgrader's button, first press",
        inside(folder, BUTTON, LESSON=LESSON, STUDENT="s001_1"),
    )
    canvas = ["--format", "canvas", "--roster", "sheet.csv"]
    row(f"{size:,}: export to Canvas", command(folder, "course", "export", LESSON, *canvas))
    for verb in ("feedback", "report"):
        row(f"{size:,}: {verb}", command(folder, "course", verb, LESSON))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--skip-lessons", action="store_true")
    options = parser.parse_args()
    print(f"Seed {options.seed}.\n\n| Wait | Time |\n|:--|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        learner(Path(scratch), options.seed, not options.skip_lessons)
        for size in (200, 2000):
            instructor(Path(scratch, str(size)), size, options.seed)


if __name__ == "__main__":
    main()
