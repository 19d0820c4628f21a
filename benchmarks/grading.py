"""`course grade` beside stock `nbgrader autograde`, on the same notebooks of lesson 03.

    python benchmarks/grading.py [--sample 20] [--seed N]

Both are timed as whole commands, from a new course folder, with the `demo` cells taken out. Ours is
confined, and judges hidden cases too. Stock is timed on 2 and on `--sample` submissions, and scaled linearly.
"""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path

from common import class_notebooks, hand_in, timed

LESSON = "03_word_embeddings"
STOCK_CONFIG = 'get_config().CourseDirectory.ignore = ["exercises.py", "__pycache__"]'


def make_class(folder: Path, size: int, seed: int) -> Path:
    notebooks = class_notebooks(folder, LESSON, size, seed)
    source = folder / "source" / LESSON / f"{LESSON}.ipynb"
    original = json.loads(source.read_text())
    for notebook in (original, *notebooks.values()):
        notebook["cells"] = [c for c in notebook["cells"] if "demo" not in c["metadata"].get("tags", [])]
    source.write_text(json.dumps(original))
    assert len({json.dumps(notebook) for notebook in notebooks.values()}) == size
    hand_in(folder, LESSON, notebooks)
    return folder


def time_stock(folder: Path, cores: int | None) -> float:
    (folder / "nbgrader_config.py").write_text(STOCK_CONFIG)
    (folder / "nbgrader_config.json").unlink()
    shutil.copy(folder / "release" / LESSON / "checks.json", folder / "source" / LESSON)
    timed(folder, "nbgrader", "generate_assignment", LESSON, "--force")  # not counted
    seconds = timed(folder, "nbgrader", "autograde", LESSON, cores=cores).seconds
    assert not any(folder.glob("autograded/*/*/result.json")), "that was our engine, not stock's"
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}.\n")
    print(
        "| Submissions | Cores | Stock, scaled | `course grade` | Each | Ratio | Peak memory | Second run |"
    )
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for cores in (2, 1):
            few, more = (
                time_stock(make_class(Path(scratch, f"stock-{cores}-{size}"), size, options.seed), cores)
                for size in (2, options.sample)
            )
            for size in (200, 2000):
                stock = few + (more - few) / (options.sample - 2) * (size - 2)
                folder = make_class(Path(scratch, f"ours-{cores}-{size}"), size, options.seed)
                first = timed(folder, "course", "grade", LESSON, cores=cores)
                assert f"{size} of {size} graded ({size} run now" in (folder / "log.txt").read_text()
                second = timed(folder, "course", "grade", LESSON, cores=cores)
                print(
                    f"| {size:,} | {cores} | {stock:,.0f} s | {first.seconds:.1f} s "
                    f"| {1000 * first.seconds / size:.0f} ms | {stock / first.seconds:.0f}× "
                    f"| {first.megabytes:.0f} MB | {second.seconds:.1f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
