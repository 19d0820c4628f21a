"""Laying a student's cells over a clean copy of the notebook, whatever was copied, moved or stripped."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from course_utils.grading.plan import Template
from course_utils.notebook.cells import Cell
from course_utils.notebook.inert import IMAGES, inert_markdown, is_base64
from course_utils.notebook.program import code_in


@dataclass
class Overlay:
    cells: list[dict[str, Any]] = field(default_factory=list)  # ready to save
    origins: list[int | None] = field(default_factory=list)  # each one's place in the template, if it has one
    answers: dict[str, str] = field(default_factory=dict)  # by grade id; "" if untouched
    unsure: set[str] = field(default_factory=set)  # untouched, but perhaps answered somewhere else
    found: set[str] = field(default_factory=set)  # the grade ids of which the student's notebook has a trace
    own: list[dict[str, Any]] = field(default_factory=list)  # those of `cells` that the student wrote
    as_handed_in: list[int] = field(
        default_factory=list
    )  # those of `cells` that stock would run, in its order
    notes: list[str] = field(default_factory=list)

    def index(self, grade_id: str) -> int:
        return [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in self.cells].index(grade_id)

    def cell(self, grade_id: str) -> dict[str, Any]:
        return self.cells[self.index(grade_id)]


def overlay(template: Template, cells: list[Cell]) -> Overlay:
    found = {cell.grade_id for cell in cells}
    tests = {cell.grade_id for cell in template.cells if cell.is_test}  # a wholly hidden one is empty
    cells = [cell for cell in cells if cell.source.strip() or cell.grade_id in tests]
    anchors = _anchors(template, cells)
    changed = [
        a is None or (c.source != template.released[a] and _plain(c.source) != _plain(template.released[a]))
        for c, a in zip(cells, anchors, strict=True)
    ]
    placed: dict[int, list[int]] = {}  # a template cell's position: the student's cells that stand in for it
    for slot in template.functions:
        placed[slot] = _answer_cells(template, slot, cells, anchors, changed)
    for index, anchor in enumerate(anchors):
        if anchor is not None and changed[index] and not template.cells[anchor].is_managed:
            placed.setdefault(anchor, [index])
    _place_by_position(template, cells, anchors, placed)
    extras = _extras(template, cells, anchors, changed, placed)

    slots = [*(a for a in anchors if a is not None), *(slot for slot, group in placed.items() if group)]
    found |= {template.cells[slot].grade_id for slot in slots}
    result = Overlay(found=found - {""}, notes=_notes(template, cells, anchors, changed, placed))
    loose_kinds = {cells[i].kind == "code" for after, group in extras.items() if after >= 0 for i in group}
    has_ids = template.notebook["nbformat_minor"] >= 5
    places = {a: i for i, a in enumerate(anchors)} | {slot: g[0] for slot, g in placed.items() if g}
    handed_in: list[tuple[int, int]] = []  # a place in the student's notebook, and one in the result
    for slot in range(-1, len(template.cells)):
        if slot >= 0:
            clean, own = template.cells[slot], [cells[i] for i in placed.get(slot, [])]
            stored = {**template.notebook["cells"][slot], "source": clean.source}
            result.cells.append(stored | _content(clean.kind, own) if own else stored)
            result.origins.append(slot)
            if slot in places or clean.is_managed:
                handed_in.append(
                    (places.get(slot, handed_in[-1][0] if handed_in else 0), len(result.cells) - 1)
                )
            if own:
                result.own.append(result.cells[-1])
            if clean.is_answer:
                result.answers[clean.grade_id] = _joined(own)
                # An earlier release's prompt, which has since been added to, holds nothing of the student's.
                prompts = (_plain(cells[i].source) for i in placed.get(slot - 1, []))
                wrote_above = any(text not in _plain(template.released[slot - 1]) for text in prompts)
                if not own and clean.is_manual and ((clean.kind == "code") in loose_kinds or wrote_above):
                    result.unsure.add(clean.grade_id)
        for index in extras[slot]:
            kind = "code" if cells[index].kind == "code" else "markdown"
            identity = {"id": f"student-{index}"} if has_ids else {}
            tags = {"tags": ["skip-execution"]} if "skip-execution" in cells[index].tags else {}
            result.cells.append(
                {"cell_type": kind, "metadata": tags, **identity, **_content(kind, [cells[index]])}
            )
            result.origins.append(None)
            if (anchor := anchors[index]) is None or not template.cells[anchor].is_locked:
                handed_in.append((index, len(result.cells) - 1))
            result.own.append(result.cells[-1])
    result.as_handed_in = [position for _, position in sorted(handed_in)]
    return result


def _plain(source: str) -> str:
    return " ".join(source.split())


def _joined(cells: list[Cell]) -> str:
    return "\n\n".join(dict.fromkeys(cell.source for cell in cells))


def _anchors(template: Template, cells: list[Cell]) -> list[int | None]:
    """Which cell of the template each of the student's is, if any."""
    by_grade_id = {cell.grade_id: i for i, cell in enumerate(template.cells) if cell.grade_id}
    by_id = {cell.id: i for i, cell in enumerate(template.cells) if cell.id}
    by_source = defaultdict(list)
    if any(cell.grade_id not in by_grade_id and cell.id not in by_id for cell in cells):
        for index, source in enumerate(template.released):
            by_source[_plain(source)].append(index)
    anchors, last = [], -1
    for cell in cells:
        anchor = by_grade_id.get(cell.grade_id, by_id.get(cell.id))
        if anchor is None and (same := by_source.get(_plain(cell.source))):
            anchor = next((index for index in same if index > last), same[-1])
        anchors.append(anchor)
        last = last if anchor is None else anchor
    return anchors


def _answer_cells(
    template: Template, slot: int, cells: list[Cell], anchors: list[int | None], changed: list[bool]
) -> list[int]:
    worked = [i for i, anchor in enumerate(anchors) if anchor == slot and changed[i]]
    if template.cells[slot].kind != "code":
        return worked
    names = template.functions[slot]
    defining = [
        i
        for i, cell in enumerate(cells)
        if changed[i]
        and (anchors[i] == slot or not names & template.functions.get(anchors[i], set()))  # type: ignore[arg-type]
        and any(name in cell.source for name in names)
        and any(s.binds & names and not s.is_stub for s in code_in(cell, names))
    ]
    return ([i for i in worked if i in defining] or defining or worked)[-1:]


def _place_by_position(
    template: Template, cells: list[Cell], anchors: list[int | None], placed: dict[int, list[int]]
) -> None:
    """An answer with no metadata and no function's name is known by the cells around it."""
    taken = {index for group in placed.values() for index in group}
    empty = {slot for slot, names in template.functions.items() if not names and not placed[slot]}
    before, run = -1, []
    for index, anchor in enumerate([*anchors, len(template.cells)]):
        if anchor is None:
            if index not in taken:
                run.append(index)
            continue
        for slot in (before, before + 1, anchor - 1):
            if slot in empty and run:
                is_code = template.cells[slot].kind == "code"
                placed[slot] += [i for i in run if (cells[i].kind == "code") == is_code]
                run = [i for i in run if i not in placed[slot]]
        before, run = anchor, []


def _extras(
    template: Template,
    cells: list[Cell],
    anchors: list[int | None],
    changed: list[bool],
    placed: dict[int, list[int]],
) -> dict[int, list[int]]:
    """The student's further cells, by the template cell that they follow."""
    slot_of = {index: slot for slot, group in sorted(placed.items(), reverse=True) for index in group}
    extras: dict[int, list[int]] = defaultdict(list)
    after, run = -1, []
    for index, anchor in enumerate(anchors):
        slot = slot_of.get(index, anchor)
        if index not in slot_of and changed[index] and (anchor is None or not template.cells[anchor].is_test):
            is_copy = any(cells[index].source == cells[i].source for i in placed.get(anchor, []))  # type: ignore[arg-type]
            if not is_copy:
                run.append(index)
        elif slot is not None:
            # Helpers written just above an answer go with it.
            extras[slot - 1 if index in slot_of else after] += run
            after, run = slot, []
    extras[after] += run
    return extras


def _content(kind: str, cells: list[Cell]) -> dict[str, Any]:
    if kind == "code":
        return {"source": _joined(cells), "outputs": [], "execution_count": None}
    attachments = {
        name: {mime: data for mime, data in bundle.items() if mime in IMAGES and is_base64(data)}
        for cell in cells
        for name, bundle in cell.attachments.items()
        if isinstance(bundle, dict)
    }
    return {
        "source": inert_markdown(_joined(cells)),
        "attachments": {n: b for n, b in attachments.items() if b},
    }


def _notes(
    template: Template,
    cells: list[Cell],
    anchors: list[int | None],
    changed: list[bool],
    placed: dict[int, list[int]],
) -> list[str]:
    if not any(cell.grade_id for cell in cells):
        return ["the cells had lost their metadata, so the answers were found by name and position"]
    found: dict[int | None, list[int]] = defaultdict(list)
    for index, anchor in enumerate(anchors):
        found[anchor].append(index)
    copied, restored, moved = [], [], []
    for slot, clean in enumerate(template.cells):
        if (clean.is_answer or clean.is_test) and found[slot][1:]:
            copied.append(clean.grade_id)
        if clean.is_test and (not found[slot] or any(changed[i] for i in found[slot])):
            restored.append(clean.grade_id)
        if clean.is_answer and any(anchors[i] != slot for i in placed[slot]):
            moved.append(clean.grade_id)
    sentences = {
        "copied or split, so the last definition that is not the stub counts": copied,
        "missing or edited, so the lesson's own test ran": restored,
        "answered in another cell, which was used": moved,
    }
    return [f"{', '.join(names)}: {sentence}" for sentence, names in sentences.items() if names]
