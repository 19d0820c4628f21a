"""An assignment as source/ has it now: its questions, and a digest of all that its scores rest on."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nbgrader.utils import find_all_files

from course_utils.authoring.lesson import DECLARATIONS, is_lesson
from course_utils.errors import CourseError
from course_utils.files import read_toml
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import digest_of
from course_utils.notebook.cells import Cell, UnreadableNotebook, read_cells
from course_utils.notebook.questions import Question, key_of, questions_in
from course_utils.record.course import Course

RUBRIC = "rubric.toml"  # for markers: it is never handed out, and no automatic score rests on it
ANY_RUBRIC = "*rubric*.toml*"  # with the copies that editors leave
_SETTINGS = ("Execute", "ExecutePreprocessor", "NotebookClient", "IgnorePattern")  # they can change a score
_REGIONS = {"ClearHiddenTests": ("test", "HIDDEN TESTS"), "ClearMarkScheme": ("mark_scheme", "MARK SCHEME")}
_STEP_BASES = ("Preprocessor", "NbGraderPreprocessor")  # a step takes its base classes' settings too


@dataclass(frozen=True)
class Assignment:
    course: Course
    name: str

    @cached_property
    def notebooks(self) -> dict[str, list[Cell]]:
        ends = self.course.config.get("IncludeHeaderFooter", {})
        header, footer = (
            _cells(self.course.root / ends[end]) if ends.get(end) else [] for end in ("header", "footer")
        )
        paths = sorted(self.course.source(self.name).glob("[!.]*.ipynb"))
        return {path.stem: header + _cells(path) + footer for path in paths}

    @cached_property
    def released(self) -> dict[str, list[Cell]]:
        """The notebooks with no hidden test or mark scheme, but still with their solutions."""
        return {
            name: [replace(cell, source=as_released(self.course, cell.source)) for cell in cells]
            for name, cells in self.notebooks.items()
        }

    @cached_property
    def has_checks(self) -> bool:
        return is_lesson(self.course.source(self.name))

    @cached_property
    def questions(self) -> list[Question]:
        """Those that are scored automatically, in order; and then the others, by id."""
        questions = questions_in(self.notebooks, self.has_checks)
        return sorted(questions, key=lambda one: "" if one.is_automatic else one.id)

    @cached_property
    def cells(self) -> dict[str, tuple[str, Cell]]:
        """Each cell that takes a mark or a comment, with its notebook, by its key."""
        return {
            key_of(notebook, cell.grade_id, len(self.notebooks)): (notebook, cell)
            for notebook, cells in self.notebooks.items()
            for cell in cells
            if cell.is_answer or cell.is_test or cell.is_manual
        }

    @cached_property
    def max_score(self) -> float:
        return sum(question.points for question in self.questions)

    def key_now(self, key: str) -> str:
        """A stored key, as it is written now that the assignment has more or fewer notebooks."""
        notebook, _, grade_id = key.rpartition("/")
        return key_of(notebook, grade_id, len(self.notebooks)) if notebook in self.notebooks else key

    def heirs(self, key: str) -> list[str]:
        """The cells that a stored key could mean, once its notebook has been renamed or is one of several."""
        notebook, _, grade_id = key.rpartition("/")
        if key in self.cells or notebook in self.notebooks:
            return []
        return [one for one, (_, cell) in self.cells.items() if cell.grade_id == grade_id]

    def answer_digests(self, card: Scorecard) -> dict[str, str]:
        """What a mark or a comment on each cell belongs to. An assert could rest on any code answer."""
        digests = {
            key: _digest(card.answers.get(key, "").strip() + card.besides.get(key, "")) for key in self.cells
        }
        for question in self.questions:
            if question.kind == "assert":
                code = [key for key, (_, cell) in self.cells.items() if cell.kind == "code"]
                digests[question.id] = _digest("\0".join(filter(None, map(card.answers.get, code))))
            elif question.answer in digests:
                digests[question.id] = digests[question.answer]
        return digests

    @cached_property
    def checks(self) -> str:
        """Changes whenever the instructor changes what the same work could earn. Prose is no part of it."""
        course, source = self.course, self.course.source(self.name)
        ignored = [pattern for pattern in course.directory.ignore if pattern != DECLARATIONS]
        files = {
            Path(path).relative_to(source).as_posix(): digest_of({"": Path(path).read_bytes()})
            for path in find_all_files(str(source), [*ignored, ANY_RUBRIC, "*.ipynb"])
        }
        code = {
            name: [_substance(cell) for cell in cells if cell.kind == "code" or cell.is_manual]
            for name, cells in self.notebooks.items()
        }
        settings = [read_toml(course.root / "limits.toml"), self.editable]
        settings += [course.config.get(section, {}) for section in _SETTINGS]
        return digest_of({"": json.dumps([files, code, settings], sort_keys=True, default=_named).encode()})

    @cached_property
    def editable(self) -> tuple[str, ...]:
        """The assignment's files for which the student's own copy counts."""
        setting = self.course.config.Autograde.get("exclude_overwriting", {})
        return tuple(setting.get(self.name, ())) if isinstance(setting, dict) else ()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def _cells(path: Path) -> list[Cell]:
    try:
        return read_cells(path.read_bytes())
    except UnreadableNotebook as error:
        raise CourseError(f"{path} {error.cause}.") from None


def _substance(cell: Cell) -> list[Any]:
    source = cell.source if cell.kind == "code" else ""
    return [source, cell.grade_id, cell.points, cell.is_answer, cell.is_test, cell.metadata.get("tags") or []]


def _named(setting: Any) -> str:
    """A setting that is not data has an address in its `repr`, which differs from run to run."""
    return str(getattr(setting, "__qualname__", type(setting).__qualname__))


def as_released(course: Course, source: str) -> str:
    """Less its hidden tests and mark schemes. nbgrader's own steps for this take 0.4 s to import."""
    for step, (trait, words) in _REGIONS.items():
        settings = {k: v for name in (*_STEP_BASES, step) for k, v in course.config.get(name, {}).items()}
        begin = settings.get(f"begin_{trait}_delimeter", f"BEGIN {words}")
        end = settings.get(f"end_{trait}_delimeter", f"END {words}")
        kept, is_inside = [], False
        for line in source.split("\n"):
            if begin in line or end in line:
                is_inside = begin in line
            elif not is_inside:
                kept.append(line)
        source = "\n".join(kept)
    return source
