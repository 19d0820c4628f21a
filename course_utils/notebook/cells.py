"""A notebook's bytes as a list of cells, whatever state its metadata is in."""

import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from course_utils.errors import CourseError

MAX_CELLS, MAX_VALUES = 5000, 5_000_000
MAX_SOURCE, MAX_LINES = 2**20, 20_000  # of code, in all cells together

# What lies between these lines in a standalone notebook only brings this package, and is no part of the work.
SET_UP_STARTS, SET_UP_ENDS = "# @title Set up: run this cell first", "# End of the set-up"


class UnreadableNotebook(CourseError):
    """`cause` completes the sentence "The notebook ..."."""

    def __init__(self, cause: str):
        super().__init__(f"The notebook {cause}.")
        self.cause = cause


class OversizedNotebook(UnreadableNotebook):
    pass


@dataclass(frozen=True)
class Cell:
    kind: str  # code, markdown or raw
    source: str
    id: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return _of_type(self.metadata.get("nbgrader"), dict)

    @cached_property
    def grade_id(self) -> str:
        return _of_type(self.nbgrader.get("grade_id"), str)

    @cached_property
    def may_be_code(self) -> bool:
        """A slip of the keyboard turns a code cell into Markdown or raw text."""
        return self.kind == "code" or ("def " in self.source and not re.search("```|;base64,", self.source))

    @cached_property
    def tags(self) -> list[str]:
        return [tag for tag in _of_type(self.metadata.get("tags"), list) if isinstance(tag, str)]

    @cached_property
    def is_demo(self) -> bool:
        return "demo" in self.tags

    @cached_property
    def is_answer(self) -> bool:
        return bool(self.nbgrader.get("solution"))

    @cached_property
    def is_test(self) -> bool:
        return bool(self.nbgrader.get("grade")) and not self.is_answer and self.kind == "code"

    @cached_property
    def is_manual(self) -> bool:
        return bool(self.nbgrader.get("task")) or (bool(self.nbgrader.get("grade")) and not self.is_test)

    @cached_property
    def is_managed(self) -> bool:
        """Whether nbgrader keeps the instructor's copy of it."""
        return any(self.nbgrader.get(flag) for flag in ("grade", "locked", "solution", "task"))

    @cached_property
    def is_locked(self) -> bool:
        """Whether nbgrader puts the instructor's text back."""
        return self.is_managed and not self.is_answer

    @cached_property
    def points(self) -> float:
        return float(self.nbgrader.get("points", 0))


def _of_type(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def read_cells(content: bytes) -> list[Cell]:
    if not content.strip():
        raise UnreadableNotebook("is empty")
    if len(content) > MAX_VALUES and sum(map(content.count, b",[{")) > MAX_VALUES:
        raise OversizedNotebook(f"holds more than {MAX_VALUES:,} values; clear its outputs")
    try:
        notebook = json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableNotebook(_cause(content, error)) from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        is_old = isinstance(notebook, dict) and "worksheets" in notebook
        raise UnreadableNotebook(
            "is in nbformat 3: save it again" if is_old else "is JSON, but not a notebook"
        )
    return cells_of(notebook)


def cells_of(notebook: dict[str, Any]) -> list[Cell]:
    if len(notebook["cells"]) > MAX_CELLS:
        raise OversizedNotebook(f"has more than {MAX_CELLS} cells")
    cells = [_cell(stored) for stored in notebook["cells"] if isinstance(stored, dict)]
    code = "\n".join(cell.source for cell in cells if cell.may_be_code)
    if len(code) > MAX_SOURCE or sum(map(code.count, "\n\r;")) > MAX_LINES:
        raise OversizedNotebook(f"has more than {MAX_LINES} lines or {MAX_SOURCE >> 20} MB of code")
    return cells


def _cause(content: bytes, error: Exception) -> str:
    if content.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if b"{" not in content[:20] or b"c" not in content:
        return "is not a notebook"
    if isinstance(error, json.JSONDecodeError):
        return f"is cut off or damaged: its JSON breaks at line {error.lineno}"
    return "is nested too deeply" if isinstance(error, RecursionError) else "is not UTF-8 text"


def _without_set_up(source: str) -> str:
    """Whatever the student added around it stays, on its own lines."""
    before, _, rest = source.partition(SET_UP_STARTS)
    set_up, found, after = rest.partition(SET_UP_ENDS)
    return before + "\n" * set_up.count("\n") + after if found else source


def _cell(stored: dict[str, Any]) -> Cell:
    source = stored.get("source")
    text = "".join(map(str, source)) if isinstance(source, list) else _of_type(source, str)
    kind = stored.get("cell_type")
    return Cell(
        kind if kind in ("code", "markdown") else "raw",
        _without_set_up(text).replace("\r\n", "\n").encode(errors="replace").decode(),
        _of_type(stored.get("id"), str),
        _of_type(stored.get("metadata"), dict),
        _of_type(stored.get("attachments"), dict),
    )
