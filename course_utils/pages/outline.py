"""An assignment's answers in order, each with its questions, in the words that students got."""

import re
from dataclasses import dataclass

from course_utils.notebook.cells import Cell
from course_utils.notebook.questions import Question, key_of
from course_utils.record.assignment import Assignment

_HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)
_FOR_SELF_STUDY = re.compile(r"^Studying alone\?(.+\n?)+", re.MULTILINE)  # to the end of its paragraph


@dataclass(frozen=True)
class Section:
    """An answer cell or a task, with the questions that give it points."""

    id: str  # its key in `card.answers` and in `grade.comments`
    title: str
    is_code: bool
    prompt: str  # Markdown; only where a person marks it
    questions: list[Question]


@dataclass(frozen=True)
class Outline:
    lesson: str
    title: str
    sections: list[Section]
    partly_hidden: set[str]  # the keys of the cells that students did not get whole

    def titles(self, keys: list[str]) -> list[str]:
        """In the lesson's order. One that is no section's keeps its name, and comes last."""
        known = {s.id: f"`{s.id}`" if s.title == s.id else s.title for s in self.sections if s.id in keys}
        return [*known.values(), *(key for key in keys if key not in known)]


def read_outline(assignment: Assignment) -> Outline:
    sections, count = [], len(assignment.notebooks)
    for name, cells in assignment.released.items():
        for above, cell in zip([Cell("raw", ""), *cells], cells, strict=False):
            key = key_of(name, cell.grade_id, count)
            questions = [one for one in assignment.questions if (one.answer or one.id) == key]
            if questions or cell.is_answer:
                asking = above if cell.is_answer else cell
                is_prose = cell.is_manual and asking.kind == "markdown" and not asking.is_answer
                title, prompt = _last_section(_FOR_SELF_STUDY.sub("", asking.source) if is_prose else "")
                title = (f"{name}: {title}" if count > 1 else title) if title else key
                sections.append(Section(key, title, cell.kind == "code", prompt, questions))
    first = assignment.notebooks.get(assignment.name, [])[:1] if count == 1 else []
    heading = first and first[0].kind == "markdown" and re.match(r"# +(.+)", first[0].source)
    hidden = {
        key_of(name, cell.grade_id, count)
        for name, cells in assignment.notebooks.items()
        for cell, released in zip(cells, assignment.released[name], strict=True)
        if cell.source != released.source
    }
    return Outline(assignment.name, heading[1] if heading else assignment.name, sections, hidden)


def _last_section(text: str) -> tuple[str, str]:
    """The last heading, and what follows it. In a block of code, `#` starts no heading."""
    headings = [match for match in _HEADING.finditer(text) if text.count("```", 0, match.start()) % 2 == 0]
    return (headings[-1][1], text[headings[-1].end() :]) if headings else ("", text)
