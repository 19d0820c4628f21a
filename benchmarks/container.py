"""`course grade` in a container beside stock `nbgrader autograde`, on the same notebooks of lesson 03.

    python benchmarks/container.py [--engine podman] [--base IMAGE] [--sample 10] [--size 200] [--seed N]

As grading.py, whose table it prints. The image is built first, untimed; starting the containers is timed.
After `.ci/podman`: `--base localhost/course-base`, with CONTAINERS_CONF=$PWD/tests/podman/containers.conf.
"""

import argparse
import os
import random
from functools import partial
from pathlib import Path

from grading import compare, lesson_class

from course_utils.classroom.planning import make_plan
from course_utils.record.assignment import Assignment
from course_utils.record.course import open_course
from course_utils.sandbox.launch import for_this_machine


def class_with_image(base: str | None, folder: Path, size: int, seed: int) -> str:
    lesson = lesson_class(folder, size, seed)
    if base:
        (folder / "limits.toml").write_text(f"base_image = '{base}'")
    assert for_this_machine(make_plan(Assignment(open_course(folder), lesson), secret="untimed").setup).image
    return lesson


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["podman", "docker"], default="podman")
    parser.add_argument("--base")
    parser.add_argument("--sample", type=int, default=10)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--cores", type=int)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    os.environ["COURSE_SANDBOX"] = options.engine
    print(f"Seed {options.seed}. The peak memory leaves out the containers'.\n")
    print("| Assignment | Size | Stock, scaled | `course grade` | Each | Ratio | Peak memory | Second run |")
    print("|:--|--:|--:|--:|--:|--:|--:|--:|")
    print(
        compare(
            f"lesson 03, {options.engine}", partial(class_with_image, options.base), options.size, options
        )
    )


if __name__ == "__main__":
    main()
