"""Which release each of a learner's notebooks came from, so that their edits can be told from corrections."""

import json
from pathlib import Path

import msgspec

from course_utils.files import write_atomically
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.student.merge import Fingerprint, fingerprint, likeness

RECORD = ".releases.json"
_UNRECORDED = Path(__file__).with_name("first-release.json")  # its working folders have no record

History = dict[str, list[Fingerprint]]  # for each notebook, the releases that it has had, latest first


def base_of(folder: Path, name: str, cells: list[Cell], current: Fingerprint) -> Fingerprint:
    """The known release that these cells are most like: a learner may have put back an older file."""
    known = [*_read(folder / RECORD).get(name, []), *_read(_UNRECORDED).get(name, [])]
    # Of a release that is not on record, only cells that are as they are now can be vouched for.
    present, answers = fingerprint(cells), {cell.id for cell in cells if cell.is_answer}
    vouched = {key: digest for key, digest in current.items() if present.get(key) == digest or key in answers}
    if vouched == current:
        known.append(current)
    return max(known, key=lambda release: likeness(cells, release), default=vouched)


def is_behind(folder: Path, notebook: Path, released: Path) -> bool:
    try:
        cells = read_cells(notebook.read_bytes())
    except (UnreadableNotebook, OSError):
        return False
    current = fingerprint(read_cells(released.read_bytes()))
    base = base_of(folder, notebook.stem, cells, current)
    return list(base.items()) != list(current.items())


def record(folder: Path, released: Path) -> None:
    name, release = released.stem, fingerprint(read_cells(released.read_bytes()))
    history = _read(folder / RECORD)
    history[name] = [
        release,
        *(other for other in history.get(name, []) if list(other.items()) != list(release.items())),
    ]
    write_atomically(folder / RECORD, json.dumps(history))


def _read(path: Path) -> History:
    """Without the record, a merge keeps both versions of more cells, and loses nothing."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=History)
    except (FileNotFoundError, msgspec.DecodeError):
        return {}
