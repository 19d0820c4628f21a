"""Marks through a spreadsheet. Each row's key names its answer, and the mark that it was exported with."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field, fields
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.files import write_atomically
from course_utils.lms.sheet import cell, read_number, read_sheet, show_number, with_columns
from course_utils.lms.table import to_csv
from course_utils.marking.appraisals import MAX_COMMENT, version_of
from course_utils.notebook.questions import Question
from course_utils.record.assignment import Assignment
from course_utils.record.facts import Comment, Mark
from course_utils.record.grades import Grade
from course_utils.record.ledger import Ledger, open_ledger
from course_utils.wording import for_terminal

_COLUMNS = ("student", "question", "answer", "score", "max_score", "comment", "key")
_MAX_ANSWER = 30_000  # a cell of Excel's holds 32,767 characters
_KEY = re.compile(r"k([0-9a-f]{12})-([0-9a-f]{8})-([0-9a-f]{8})-([0-9a-f]{8})")
# Where the separator is a semicolon or a tab, a spreadsheet starts a new cell at one, even within quotes.
_FORMULA = re.compile(r"(?<=[;\t\r\n])(?=[ \"]{0,20}[=+@-])")
_NOT_TEXT = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class _Row:
    student: str
    question: str
    key: str
    score: str
    comment: str | None = None  # if the sheet has no such column


@dataclass
class SheetImport:
    facts: list[Mark | Comment] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def describe(self) -> str:
        marks = sum(isinstance(fact, Mark) for fact in self.facts)
        lines = [f"Marks saved: {marks}. Comments saved: {len(self.facts) - marks}."]
        lines += [f"Not applied: {problem}" for problem in self.problems]
        return for_terminal(lines)


def export_marks(assignment: Assignment, path: Path) -> int:
    """Returns the number of rows. Like answers are next to each other."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise CourseError(f"The sheet is written as CSV, so name it {path.stem}.csv.")
    with open_ledger(assignment) as ledger:
        if _holds_marks(ledger, path):
            raise CourseError(
                f"{path} holds marks that are not in the record. Import it, or name another file."
            )
        rows = [_exported(grade, question) for grade, question in _answers(ledger).values()]
    rows.sort(key=lambda row: (row[1], not row[2], row[2]))
    write_atomically(path, "\ufeff" + to_csv([_COLUMNS, *rows]))  # without the mark, Excel misreads UTF-8
    return len(rows)


def _holds_marks(ledger: Ledger, path: Path) -> bool:
    try:
        return path.is_file() and bool(_outcome(ledger, _read(path), "").facts)
    except CourseError:  # it is no sheet of marks
        return False


def _answers(ledger: Ledger) -> dict[str, tuple[Grade, Question]]:
    return {
        _digest(ledger.lesson, grade.student, standing.question.id, size=12): (grade, standing.question)
        for grade in ledger.grades()
        for standing in grade.standings.values()
        if not standing.question.is_automatic
    }


def _digest(*parts: str, size: int = 8) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:size]


def _score(grade: Grade, question: Question) -> str:
    """Less any extra credit, which an import leaves as it is."""
    standing = grade.standings[question.id]
    given = standing.mark.score if standing.mark else None
    return "" if standing.doubt else show_number(standing.automatic if given is None else given, 2)


def _plain(comment: str) -> str:
    """Less what a spreadsheet may add or take away."""
    return " ".join(comment.split()).lstrip("'")


def _exported(grade: Grade, question: Question) -> list[str]:
    answer, comment = grade.card.answers.get(question.id, ""), grade.comments.get(question.id, "")
    if len(answer) > _MAX_ANSWER or question.id in grade.card.besides:
        answer = (
            f"{answer[:_MAX_ANSWER]}\n[There is more in the notebook, which `course mark` shows.]".strip()
        )
    if grade.standings[question.id].is_excused:
        answer = f"{answer}\n[Excused: the score is the student's share of the other points.]".strip()
    score, who = _score(grade, question), _digest(grade.card.lesson, grade.student, question.id, size=12)
    key = "-".join([f"k{who}", *map(_digest, (version_of(grade, question), score, _plain(comment)))])
    answer = _FORMULA.sub("'", answer.replace("\0", ""))
    return [grade.student, question.id, answer, score, show_number(question.points), comment, key]


def import_marks(assignment: Assignment, path: Path, marker: str) -> SheetImport:
    rows = _read(path)
    with open_ledger(assignment) as ledger:
        outcome = _outcome(ledger, rows, marker)
        ledger.add(outcome.facts)
    return outcome


def _read(path: Path) -> list[_Row]:
    expected = "a sheet from `course mark --export`, with its columns student, question, score and key"
    sheet = read_sheet(path, with_columns("student", "question", "score", "key"), expected)
    columns = {one.name: sheet.column(one.name) for one in fields(_Row)}
    present = {name: column for name, column in columns.items() if column is not None}
    rows = [_Row(**{name: cell(row, column) for name, column in present.items()}) for row in sheet.rows]
    return [row for row in rows if row.key or (row.question and (row.score or row.comment))]


def _outcome(ledger: Ledger, rows: list[_Row], marker: str) -> SheetImport:
    answers, outcome = _answers(ledger), SheetImport()
    students = {grade.student for grade, _ in answers.values()}
    wanted: dict[str, dict[tuple[Mark | Comment, ...], _Row]] = defaultdict(dict)
    for row in rows:
        try:
            if not (key := _KEY.fullmatch(row.key.lower())):
                raise CourseError("its key is missing or damaged")
            if key[1] not in answers:
                raise CourseError(f"its work has changed and is not graded, or is not for {ledger.lesson}")
            grade, question = answers[key[1]]
            # A spreadsheet may respell an id, such as 007, but does not turn it into another's.
            is_other = row.student in students and row.student != grade.student
            if is_other or (row.question != question.id and row.question in grade.standings):
                raise CourseError("its key is another row's. Were only some columns sorted?")
            if facts := _facts(ledger, grade, question, row, key, marker):
                wanted[key[1]][facts] = row
        except CourseError as error:
            outcome.problems.append(f"{row.student[:80]}, {row.question[:80]}: {error}")
    for choices in wanted.values():
        (facts, row), *others = choices.items()
        if others:
            outcome.problems.append(f"{row.student}, {row.question}: it has several rows, which disagree")
        else:
            outcome.facts += facts
    return outcome


def _facts(
    ledger: Ledger, grade: Grade, question: Question, row: _Row, key: re.Match[str], marker: str
) -> tuple[Mark | Comment, ...]:
    """Only what was typed into the sheet, so that a row left alone never undoes a later mark."""
    score, facts = read_number(row.score), list[Mark | Comment]()
    if row.score and (score is None or not 0 <= score <= question.points):
        raise CourseError(f"the score {row.score[:40]!r} is not a number from 0 to {question.points:g}")
    if (row.score or row.comment) and _digest(version_of(grade, question)) != key[2]:
        raise CourseError("the answer or its points have changed since the export")
    typed, now = show_number(score, 2), _score(grade, question)
    has_score = bool(typed) and _digest(typed) != key[3]
    comment = grade.comments.get(question.id, "")
    has_comment = row.comment is not None and _digest(_plain(row.comment)) != key[4]
    if has_score and typed != now:
        if _digest(now) != key[3]:
            raise CourseError(f"its mark has changed since the export, to {now or 'none'}")
        standing = grade.standings[question.id]
        old = None if standing.doubted else standing.mark
        mark = grade.mark(question.id, score, old.extra if old else None, marker)
        facts.append(ledger.rubric(question.id).attach(mark, [item.id for item in old.items] if old else []))
    if row.comment is not None and has_comment and not _reads_as(row.comment, comment):
        if _NOT_TEXT.search(row.comment):
            raise CourseError("its comment is not in UTF-8. Save the sheet as CSV UTF-8, or as .xlsx")
        if len(row.comment) > MAX_COMMENT:
            raise CourseError(f"its comment has more than {MAX_COMMENT:,} characters")
        if _digest(_plain(comment)) != key[4]:
            raise CourseError("its comment has changed since the export")
        text = re.sub(r"^'(?=\s*[=+@-])", "", row.comment.replace("\r\n", "\n"))
        facts.append(grade.comment(question.id, text, marker))
    return tuple(facts)


def _reads_as(typed: str, comment: str) -> bool:
    """Saved in a narrow encoding, a character that was there becomes `?` or a byte that is not UTF-8."""
    typed, comment = _NOT_TEXT.sub("?", _plain(typed)), _plain(comment)
    pairs = zip(typed, comment, strict=False)
    return len(typed) == len(comment) and all(a == b or (a == "?" and not b.isascii()) for a, b in pairs)
