"""`course feedback` beside `course grade`, when every question has a hidden test and every student draws.

    python benchmarks/feedback.py [--size 40] [--seed N]

That is its worst case: each submission runs again. The second time, the outputs come from the cache.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from pathlib import Path

from assignments import ASSIGNMENTS
from common import timed
from grading import ordinary_class

HIDDEN = "{0}\n### BEGIN HIDDEN TESTS\n{0}\n### END HIDDEN TESTS"


def measure(folder: Path, size: int, seed: int) -> None:
    public = ASSIGNMENTS["pandas, seaborn, scikit-learn"]
    questions = [replace(one, test=HIDDEN.format(one.test)) for one in public.questions]
    lesson = ordinary_class(replace(public, questions=questions), folder, size, seed)
    grade, first, second = (
        timed(folder, "course", verb, lesson) for verb in ("grade", "feedback", "feedback")
    )
    pages = [page.read_text() for page in folder.glob("feedback/*/*/*.html")]
    assert sum("data:image/png" in page for page in pages) == size
    print(f"Seed {seed}, {size} students. `course grade` takes {grade.seconds:.1f} s.")
    for name, timing in (("first", first), ("second", second)):
        print(f"The {name} `course feedback`: {timing.seconds:.1f} s, {timing.seconds / grade.seconds:.2f}×.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=40)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch, "course"), options.size, options.seed)


if __name__ == "__main__":
    main()
