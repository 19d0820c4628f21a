"""Answers that look copied, on strong evidence only. They are flagged, and no score changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from course_utils.record.assignment import Assignment
from course_utils.record.grades import Grade
from course_utils.wording import some_of

# In characters of the student's own, spaces apart. Right code has few ways to be written, so it needs most.
MIN_PROSE, MIN_RIGHT_CODE, MIN_WRONG_CODE = 120, 300, 150
_RARE, _RARE_SHARE = 3, 0.02  # a mistake is rare if no more students than the larger of these make it
_SOLUTION = re.compile(r"BEGIN SOLUTION[^\n]*(.*?)[^\n]*END SOLUTION", re.DOTALL)


@dataclass(frozen=True)
class Copy:
    cell: str
    students: tuple[str, ...]
    of_source: bool = False
    is_code: bool = False

    @property
    def what(self) -> str:
        return "rare wrong code" if self.is_code else "long answer"

    def describe(self) -> str:
        if self.of_source:
            return f"possible copy: {self.cell} holds the text of source/"
        return f"possible copy: {self.cell} is the same {self.what} from {some_of(self.students)}"


def with_copies(assignment: Assignment, grades: list[Grade]) -> list[Grade]:
    """`grades` are the whole class's."""
    flags = defaultdict(list)
    for copy in find_copies(assignment, grades):
        for student in copy.students:
            flags[student].append(copy.describe())
    return [replace(g, remarks=(*g.remarks, *flags[g.student])) if g.student in flags else g for g in grades]


def find_copies(assignment: Assignment, grades: list[Grade]) -> Iterator[Copy]:
    given, grades = _given(assignment), [grade for grade in grades if grade.status == "graded"]
    for key, (_, cell) in assignment.cells.items():
        if not cell.is_answer:
            continue
        is_code = cell.kind == "code"
        model = _own(_model(cell.source), given, is_code)
        is_telling = len(model) >= (MIN_RIGHT_CODE if is_code else MIN_PROSE)
        alike: dict[str, list[Grade]] = defaultdict(list)
        for grade in grades:
            alike[_own(grade.card.answers.get(key, ""), given, is_code)].append(grade)
        copied = [text for text in alike if is_telling and model in text]
        if students := sorted(grade.student for text in copied for grade in alike.pop(text)):
            yield Copy(key, tuple(students), of_source=True, is_code=is_code)
        suspects = _rarely_wrong(assignment, key, grades) if is_code else {grade.student for grade in grades}
        for text, group in alike.items():
            group = [grade for grade in group if grade.student in suspects]
            authors = {grade.identity.group or grade.student for grade in group}
            if len(authors) > 1 and len(text) >= (MIN_WRONG_CODE if is_code else MIN_PROSE):
                yield Copy(key, tuple(grade.student for grade in group), is_code=is_code)


def _given(assignment: Assignment) -> set[str]:
    """The lines that every student was handed: questions, starters and tests."""
    lines = set()
    for cells in assignment.released.values():
        for cell in cells:
            text = cell.source.replace(_model(cell.source), "") if cell.is_answer else cell.source
            lines |= {line.strip() for line in _SOLUTION.sub("", text).splitlines()}
    return lines


def _model(source: str) -> str:
    """As in nbgrader, a cell that marks no part as the solution is all solution."""
    return "\n".join(_SOLUTION.findall(source)) or source


def _own(text: str, given: set[str], is_code: bool) -> str:
    """What the student wrote, less its layout; and for prose, less letter case and punctuation too."""
    own = "".join(line for line in text.splitlines() if line.strip() not in given and "SOLUTION" not in line)
    return "".join(own.split()) if is_code else re.sub(r"\W+", "", own.casefold())


def _rarely_wrong(assignment: Assignment, key: str, grades: list[Grade]) -> set[str]:
    """Those whose code in this cell fails as few others' does. A named mistake is not rare."""
    students = set()
    for question in assignment.questions:
        if question.answer != key or not question.is_automatic:
            continue
        results = {grade.student: grade.card.exercises.get(question.name) for grade in grades}
        ways = {
            student: (result.behaviour, result.wrong)
            for student, result in results.items()
            if result and result.state == "failed" and not result.mistake and not result.held
        }
        counts, most = Counter(ways.values()), max(_RARE, _RARE_SHARE * len(grades))
        students |= {student for student, way in ways.items() if counts[way] <= most}
    return students
