"""`course grade` beside stock `nbgrader autograde`, on the same notebooks.

    python benchmarks/grading.py [--only WORD] [--sample 10] [--size N] [--cores N] [--seed N]

Both are timed as whole commands, from a new course folder. Ours is confined. In lesson 03 it also judges
hidden cases, and the `demo` cells are taken out for both. Stock is timed on 1 and on `--sample` submissions,
and scaled linearly. On those, no ordinary assignment may score less here than under stock.
"""

import argparse
import json
import random
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from assignments import ASSIGNMENTS, Assignment, answers, write_source
from common import class_notebooks, hand_in, timed
from nbgrader.api import Gradebook
from untuned_classes import DATA, untuned_class

from course_utils.demo.students import fill_in

LESSON = "03_word_embeddings"
STOCK_CONFIG = 'get_config().CourseDirectory.ignore = ["exercises.py", "__pycache__"]'

Maker = Callable[
    [Path, int, int], str
]  # makes a course with a class of a size, from a seed; gives its lesson


def lesson_class(folder: Path, size: int, seed: int) -> str:
    notebooks = class_notebooks(folder, LESSON, size, seed)
    source = folder / "source" / LESSON / f"{LESSON}.ipynb"
    original = json.loads(source.read_text())
    for notebook in (original, *notebooks.values()):
        notebook["cells"] = [
            cell for cell in notebook["cells"] if "demo" not in cell["metadata"].get("tags", [])
        ]
    source.write_text(json.dumps(original))
    assert len({json.dumps(notebook) for notebook in notebooks.values()}) == size
    hand_in(folder, LESSON, notebooks)
    return LESSON


def ordinary_class(assignment: Assignment, folder: Path, size: int, seed: int) -> str:
    write_source(assignment, folder / "source/ps")
    (folder / "nbgrader_config.py").write_text("")
    timed(folder, "nbgrader", "generate_assignment", "ps")
    draw, released = random.Random(seed), folder / "release/ps/ps.ipynb"
    hand_in(folder, "ps", {f"s{n:04d}": fill_in(released, answers(assignment, draw)) for n in range(size)})
    return "ps"


def time_stock(folder: Path, lesson: str, cores: int | None) -> tuple[float, float]:
    """Its time for the first student alone, and for the whole of a small class."""
    if lesson == LESSON:
        (folder / "nbgrader_config.py").write_text(STOCK_CONFIG)
        (folder / "nbgrader_config.json").unlink()
        shutil.copy(folder / "release" / LESSON / "checks.json", folder / "source" / LESSON)
        timed(folder, "nbgrader", "generate_assignment", LESSON, "--force")
    first = min(path.name for path in (folder / "submitted").iterdir())
    alone = "nbgrader", "autograde", lesson, "--force", "--student", first
    timed(folder, *alone)  # what it does only once must not be scaled
    one = timed(folder, *alone, cores=cores).seconds
    whole = timed(folder, "nbgrader", "autograde", lesson, "--force", cores=cores).seconds
    assert not any(folder.glob("autograded/*/*/result.json")), "that was our engine, not stock's"
    return one, whole


def scores(folder: Path, lesson: str) -> dict[str, float]:
    with Gradebook(f"sqlite:///{folder}/gradebook.db") as gradebook:
        return {one["student"]: one["code_score"] for one in gradebook.submission_dicts(lesson)}


def compare(name: str, make: Maker, size: int, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        theirs, ours = Path(scratch, "stock"), Path(scratch, "ours")
        one, few = time_stock(theirs, make(theirs, options.sample, options.seed), options.cores)
        stock = one + (few - one) / (options.sample - 1) * (size - 1)
        lesson = make(ours, size, options.seed)
        first = timed(ours, "course", "grade", lesson, cores=options.cores)
        assert f"{size} of {size} graded ({size} run now" in (ours / "log.txt").read_text()
        expected, got = scores(theirs, lesson), scores(ours, lesson)
        if lesson != LESSON and (differing := [one for one in expected if got[one] != expected[one]]):
            assert all(got[one] > expected[one] for one in differing)  # stock fails a test that warns
            name += f" ({len(differing)} of {len(expected)} score more than under stock)"
        second = timed(ours, "course", "grade", lesson, cores=options.cores)
    each, ratio = f"{1000 * first.seconds / size:.0f} ms", f"{stock / first.seconds:.0f}×"
    times = f"{stock:,.0f} s | {first.seconds:.1f} s | {each} | {ratio}"
    return f"| {name} | {size:,} | {times} | {first.megabytes:.0f} MB | {second.seconds:.1f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="just the assignments with this in their name")
    parser.add_argument("--sample", type=int, default=10)
    parser.add_argument("--size", type=int, help="by default 200 for the lesson, and 100 for the others")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    rows: dict[str, tuple[Maker, int]] = {"lesson 03": (lesson_class, 200)}
    rows |= {name: (partial(ordinary_class, one), 100) for name, one in ASSIGNMENTS.items()}
    rows |= {f"untuned: {name}": (partial(untuned_class, name), 100) for name in DATA}
    print(f"Seed {options.seed}.\n")
    print("| Assignment | Size | Stock, scaled | `course grade` | Each | Ratio | Peak memory | Second run |")
    print("|:--|--:|--:|--:|--:|--:|--:|--:|")
    for name, (make, size) in rows.items():
        if options.only in name:
            print(compare(name, make, options.size or size, options), flush=True)


if __name__ == "__main__":
    main()
