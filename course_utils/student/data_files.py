"""The files beside a learner's notebook. Like the checks they follow the release, unless they were edited."""

import json
from collections.abc import Iterator
from pathlib import Path

import msgspec

from course_utils.files import write_atomically
from course_utils.grading.work import digest_of, read_work
from course_utils.judge.suite import CHECKS

GIVEN = ".data.json"  # the digest of each file as it was last handed out, by its path in the working folder


def renew_data(folder: Path, lesson: Path) -> None:
    given = _given(folder)
    before = dict(given)
    for name, content in _released(lesson):
        path, latest = folder / name, _digest(content)
        mine = _digest_at(path)
        if not path.exists() or mine == given.get(name) != latest:
            write_atomically(path, content)
            given[name] = latest
        elif mine == latest:
            given[name] = latest
    if given != before:
        write_atomically(folder / GIVEN, json.dumps(given))


def edited_data(folder: Path, lesson: Path) -> Iterator[Path]:
    """The files that miss a correction, or may do, because the learner's own version is in its way."""
    given = _given(folder)
    for name, content in _released(lesson):
        path, latest = folder / name, _digest(content)
        if path.exists() and given.get(name) != latest and _digest_at(path) not in (latest, given.get(name)):
            yield path


def _released(lesson: Path) -> Iterator[tuple[str, bytes]]:
    for name, content in read_work(lesson, is_bounded=False).files.items():
        if name not in (CHECKS, f"{lesson.name}.ipynb"):
            yield f"{lesson.name}/{name}", content


def _digest(content: bytes) -> str:
    return digest_of({"": content})


def _digest_at(path: Path) -> str:
    return _digest(path.read_bytes()) if path.is_file() else ""


def _given(folder: Path) -> dict[str, str]:
    """Without the record, any file that differs from the release's is taken for the learner's own."""
    try:
        return msgspec.json.decode((folder / GIVEN).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
