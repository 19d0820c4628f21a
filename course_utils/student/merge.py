"""Bringing a newer release's text into a notebook in progress: a three-way merge, cell by cell."""

import copy
import hashlib
import uuid
from dataclasses import dataclass
from typing import Any

from course_utils.notebook.cells import Cell, cells_of

Notebook = dict[str, Any]
Fingerprint = dict[str, str]  # one release of a notebook: each cell's id, in order, and its text's digest

_OWN_VERSION = {
    "code": "# Your version of the next cell, from before the update. Delete it if you do not need it.\n",
    "markdown": "*Your version of the next cell, from before the update:*\n\n",
}


@dataclass(frozen=True)
class Merged:
    notebook: Notebook
    renewed: int  # cells that were corrected, added, put back or withdrawn
    doubled: int  # cells that both sides changed, which are now there twice
    restarted: list[str]  # answers in progress, whose starter text has changed


def fingerprint(cells: list[Cell]) -> Fingerprint:
    return {cell.id or _digest(cell): _digest(cell) for cell in cells}


def _digest(cell: Cell) -> str:
    return hashlib.sha256(f"{cell.kind} {cell.source.strip()}".encode()).hexdigest()[:10]


def likeness(cells: list[Cell], release: Fingerprint) -> int:
    """How many of the release's cells are in this notebook, less how many are not."""
    present = set(map(_digest, cells))
    return sum(1 if digest in present else -1 for digest in release.values())


def merge(mine: Notebook, base: Fingerprint, newer: Notebook) -> Merged:
    """`mine`, which began as the release `base`, with what has changed between that and `newer`."""
    fresh = dict(zip(fingerprint(cells_of(newer)), _pairs(newer), strict=True))
    stored = _pairs(mine)
    # Each of the lesson's cells heads a group, which also holds the learner's own cells that follow it.
    groups: dict[str, list[Any]] = {"": []}
    renewed, doubled, restarted = 0, 0, []
    for (cell, raw), key in zip(stored, _keys([cell for cell, _ in stored], base, fresh), strict=True):
        group = groups.setdefault(key, []) if key else groups[next(reversed(groups))]
        is_edited = _digest(cell) != base.get(key)
        if key not in fresh:
            if is_edited:
                group.append(raw)
            else:
                renewed += 1
            continue
        new_cell, new_raw = fresh[key]
        is_changed = _digest(new_cell) not in (base.get(key), _digest(cell))
        if not is_changed or (is_edited and new_cell.is_answer):
            group.append(raw | {"metadata": cell.metadata | new_cell.metadata})
            if is_changed and key in base:
                restarted.append(new_cell.grade_id)
            continue
        if is_edited:
            group.append(_as_own(cell, raw))
            doubled += 1
        group.append(new_raw)
        renewed += 1
    order = list(groups)
    if [key for key in base if key in fresh] != [key for key in fresh if key in base]:
        order = [
            "",
            *(key for key in fresh if key in groups),
            *(key for key in order[1:] if key not in fresh),
        ]
    for before, key in zip(["", *fresh], fresh, strict=False):
        if key not in groups:
            groups[key] = [fresh[key][1]]
            order.insert(order.index(before) + 1, key)
            renewed += 1
    cells = _with_unique_ids([raw for key in order for raw in groups[key]])
    minor = max(mine.get("nbformat_minor", 0), 5)  # the first in which cells have ids
    return Merged(mine | {"cells": cells, "nbformat_minor": minor}, renewed, doubled, restarted)


def _pairs(notebook: Notebook) -> list[tuple[Cell, Any]]:
    stored = [raw for raw in notebook["cells"] if isinstance(raw, dict)]
    return list(zip(cells_of(notebook), copy.deepcopy(stored), strict=True))


def _keys(cells: list[Cell], base: Fingerprint, fresh: dict[str, tuple[Cell, Any]]) -> list[str]:
    """Which of the lesson's cells each is, or "". Some editors drop ids, and a pasted cell gets a new one."""
    by_name = {cell.grade_id: key for key, (cell, _) in fresh.items() if cell.grade_id}
    by_text = {_digest(cell): key for key, (cell, _) in fresh.items()} | {d: key for key, d in base.items()}
    keys, unclaimed = [""] * len(cells), base.keys() | fresh.keys()
    for guess in (lambda c: c.id, lambda c: by_name.get(c.grade_id), lambda c: by_text.get(_digest(c))):
        for index, cell in enumerate(cells):
            if not keys[index] and (key := guess(cell)) in unclaimed:
                keys[index] = key
                unclaimed.remove(key)
    return keys


def _as_own(cell: Cell, raw: Any) -> Any:
    """It goes above the new version, so that its imports and helpers live on, and the correction wins."""
    metadata = {
        key: value for key, value in cell.metadata.items() if key not in ("nbgrader", "deletable", "editable")
    }
    heading = "" if cell.source.startswith("%%") else _OWN_VERSION.get(cell.kind, "")
    return raw | {"id": "", "metadata": metadata, "source": heading + cell.source}


def _with_unique_ids(cells: list[Any]) -> list[Any]:
    seen = set()
    for cell in cells:
        if not isinstance(cell.get("id"), str) or not cell["id"] or cell["id"] in seen:
            cell["id"] = uuid.uuid4().hex[:8]
        seen.add(cell["id"])
    return cells
