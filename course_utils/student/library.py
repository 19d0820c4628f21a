"""Finding what belongs to a learner's function or notebook: its checks, its release and its source."""

import os
from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path

from course_utils.judge.stored import load_suite
from course_utils.judge.suite import CHECKS, Suite
from course_utils.notebook.cells import Cell, read_cells

_PACKAGE = Path(__file__).parents[1]


def installed_lessons() -> list[Path]:
    """The released lessons: inside the package when it comes from a wheel, beside it in a checkout."""
    release = _PACKAGE / "release" if (_PACKAGE / "release").is_dir() else _PACKAGE.parent / "release"
    return sorted(path.parent for path in release.glob(f"*/{CHECKS}"))


def released_cells(lesson: str) -> list[Cell]:
    """None, for a lesson that came some other way than with the package."""
    notebooks = (folder / f"{lesson}.ipynb" for folder in installed_lessons() if folder.name == lesson)
    return next((read_cells(path.read_bytes()) for path in notebooks), [])


def suite_in(folder: Path) -> Suite:
    return _load(folder / CHECKS, (folder / CHECKS).stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _load(path: Path, _modified: int) -> Suite:
    return load_suite(path.read_bytes())


def nearby_suite(folder: Path) -> Suite | None:
    """The checks beside a notebook in `folder` or, for an author's source notebook, in its release."""
    places = (folder, folder.parent.parent / "release" / folder.name)
    return next((suite_in(place) for place in places if (place / CHECKS).is_file()), None)


def installed_suites() -> Iterator[Suite]:
    return map(suite_in, installed_lessons())


def current_suite(names: Container[str]) -> Suite | None:
    """The checks beside this kernel's notebook or, failing that, those with most exercises among `names`."""
    if nearby := nearby_suite(Path.cwd()):
        return nearby
    counted = [(sum(name in names for name in suite.exercises), suite) for suite in installed_suites()]
    count, best = max(counted, key=lambda pair: pair[0], default=(0, None))
    return best if count else None


def source_notebook(lesson: str) -> Path | None:
    """The notebook with the solutions, if the package or the working folder lies in a copy that has them."""
    paths = (root / "source" / lesson / f"{lesson}.ipynb" for root in (_PACKAGE.parent, *Path.cwd().parents))
    return next((path for path in paths if os.access(path, os.R_OK)), None)
