"""Finding the public checks that belong to a learner's function or notebook."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from course_utils.judge.suite import CHECKS, Suite, load_suite

_PACKAGE = Path(__file__).parents[1]


def installed_lessons() -> list[Path]:
    """The released lessons: inside the package when it comes from a wheel, beside it in a checkout."""
    release = _PACKAGE / "release" if (_PACKAGE / "release").is_dir() else _PACKAGE.parent / "release"
    return sorted(path.parent for path in release.glob(f"*/{CHECKS}"))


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
