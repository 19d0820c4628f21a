"""A grade is a pure function of the facts and the settings. Every screen and export renders only this."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from course_utils.grading.scorecard import Scorecard, Status
from course_utils.notebook.questions import Question
from course_utils.record.assignment import Assignment
from course_utils.record.attempts import Attempts
from course_utils.record.deadlines import Deadline, Lateness
from course_utils.record.doubts import Doubt
from course_utils.record.facts import Comment, Mark, Ruling, ruled
from course_utils.record.identity import Identity
from course_utils.record.standings import Standing, is_on, standing_of, with_excuses

Said = TypeVar("Said", Mark, Comment)
_PASSED_OVER = {
    "no notebook": "a later download holds no notebook from this student, so the earlier one counts",
    "older": "the last download holds an attempt that a later one had replaced, so the later one counts",
}


@dataclass(frozen=True)
class Grade:
    student: str
    name: str  # to show: the gradebook's, or else the LMS's, or else the id
    identity: Identity  # `identity.lms` is "" if no LMS is known
    card: Scorecard  # an empty one with the status `not_graded` if the attempt has none
    max_score: float
    lateness: Lateness
    standings: dict[str, Standing] = field(default_factory=dict)  # by question; none unless it is `graded`
    comments: dict[str, str] = field(default_factory=dict)  # the instructor's, by answer cell
    answers: dict[str, str] = field(default_factory=dict)  # what a mark or comment on each cell belongs to
    penalty: float = 0.0
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[str, ...] = ()  # for the student and the instructor
    remarks: tuple[str, ...] = ()  # for the instructor alone
    is_excused: bool = False  # from the whole lesson

    @property
    def status(self) -> Status:
        return self.card.status

    @property
    def exercises(self) -> dict[str, Standing]:
        """The questions that are scored automatically, by name."""
        return {one.question.name: one for one in self.standings.values() if one.question.is_automatic}

    @cached_property
    def raw_score(self) -> float | None:
        """The points so far, before any late penalty."""
        if self.status != "graded":
            return None
        return round(sum(one.score or 0.0 for one in self.standings.values()), 6)

    @property
    def score(self) -> float | None:
        """The points so far, after any late penalty."""
        return None if self.raw_score is None else round(self.raw_score - self.penalty, 6)

    @property
    def pending(self) -> list[str]:
        return [doubt.label for doubt in self.doubts]

    @property
    def flags(self) -> tuple[str, ...]:
        """All that the instructor should look at, apart from marking."""
        doubts = [doubt.describe() for doubt in self.doubts if doubt.kind != "unmarked"]
        return tuple(dict.fromkeys([*self.remarks, *doubts]))

    @property
    def final_score(self) -> float | None:
        """The only score that may go to an LMS."""
        return None if self.doubts or self.is_excused else self.score

    def mark(self, question: str, score: float | None, extra: float | None = None, marker: str = "") -> Mark:
        """A new fact, for the answer and the points that this grade shows."""
        points = self.standings[question].max_score
        return Mark(
            self.student, question, self.card.work, self.answers[question], points, score, extra, marker
        )

    def comment(self, cell: str, text: str, marker: str = "") -> Comment:
        return Comment(self.student, cell, self.card.work, self.answers[cell], text, marker)

    def summary(self) -> dict[str, Any]:
        """The public JSON form: the scorecard's, with the instructor's marks and lateness."""
        summary, late = self.card.summary(), self.lateness
        for name in summary["exercises"].keys() & (exercises := self.exercises).keys():
            summary["exercises"][name]["score"] = exercises[name].score
        return summary | {
            "name": self.name,
            "lms": self.identity.lms or None,
            "lms_id": self.identity.id if self.identity.lms else None,
            "score": self.score,
            "max_score": self.max_score,
            "final_score": self.final_score,
            "pending": self.pending,
            "excused": self.is_excused,
            "auto_score": self.card.score,
            "raw_score": self.raw_score,
            "late": late.late,
            "seconds_late": None if late.by is None else late.by.total_seconds(),
            "late_penalty": None if late.share_lost is None or self.score is None else self.penalty,
            "handed_in": late.handed_in.isoformat() if late.handed_in else None,
            "notes": list(self.notes),
            "flags": list(self.flags),
            "manual": {
                key: {"score": one.score, "max_score": one.max_score}
                for key, one in self.standings.items()
                if not one.question.is_automatic
            },
            "comments": self.comments,
        }


@dataclass(frozen=True)
class Dossier:
    """The facts about one student in one lesson, each kind in the order that they were added."""

    attempts: Attempts
    cards: Sequence[Scorecard]
    marks: Sequence[Mark]
    comments: Sequence[Comment]
    rulings: Sequence[Ruling]  # theirs and the whole class's
    name: str = ""


def grade_of(facts: Dossier, assignment: Assignment, deadline: Deadline) -> Grade:
    attempt = facts.attempts.current
    assert attempt
    card = next((card for card in reversed(facts.cards) if card.work == attempt.work), None)
    if card is None:
        why = "it has changed since it was graded" if facts.cards else "it has not been graded yet"
        card = Scorecard(attempt.student, assignment.name, "not_graded", 0, notes=[why], work=attempt.work)
    lateness = deadline.lateness(attempt, ruled(facts.rulings, "time", attempt.work))
    remarks = [*card.flags, _PASSED_OVER.get(facts.attempts.passed_over)]
    if lateness.share_lost is not None or card.status != "graded":  # otherwise it is a doubt
        remarks.append(lateness.problem)
    grade = Grade(
        attempt.student,
        (facts.name != attempt.student and facts.name) or attempt.identity.name or attempt.student,
        attempt.identity,
        card,
        assignment.max_score,
        lateness,
        notes=(*attempt.identity.notes, *card.notes),
        remarks=tuple(filter(None, remarks)),
        is_excused=bool(ruled(facts.rulings, "excused")),
    )
    return _scored(grade, facts, assignment, deadline) if card.status == "graded" else grade


def _scored(grade: Grade, facts: Dossier, assignment: Assignment, deadline: Deadline) -> Grade:
    card, answers = grade.card, assignment.answer_digests(grade.card)
    marks, comments = defaultdict(list), {}
    for key, mark in _by_cell(assignment, [(mark.question, mark) for mark in facts.marks]):
        marks[key].append(mark)
    for key, comment in _by_cell(assignment, [(comment.cell, comment) for comment in facts.comments]):
        if key in answers and (not comment.work or is_on(comment, card, answers[key])):
            comments[key] = comment.text
    standings = with_excuses(
        {q.id: standing_of(q, card, answers[q.id], marks[q.id], facts.rulings) for q in assignment.questions}
    )
    doubts = [one.doubt for one in standings.values() if one.doubt]
    if card.checks != assignment.checks:
        doubts.append(Doubt("regrade"))
    if facts.attempts.is_behind and not ruled(facts.rulings, "attempt", card.work):
        doubts.append(Doubt("attempt"))
    short = {key for key, one in standings.items() if (one.score or 0) < one.max_score}
    rivals = [repr(path) for path, questions in card.rivals.items() if short.intersection(questions)]
    lacking = [standings[key].question for key in short.intersection(card.absent)]
    if any(_has_earned(other, one) for other in facts.cards if other is not card for one in lacking):
        rivals.append("an earlier attempt, in history/, which has what this one lacks")
    if rivals and not ruled(facts.rulings, "file", card.work):
        doubts.append(Doubt("file", detail=", ".join(rivals)))
    if grade.lateness.share_lost is None:
        doubts.append(Doubt("time", detail=grade.lateness.problem))
    return replace(
        grade,
        standings=standings,
        comments={cell: text for cell, text in comments.items() if text.strip()},
        answers=answers,
        penalty=deadline.penalty(grade.student, grade.lateness, by_notebook(standings).values()),
        doubts=tuple(doubts),
    )


def _has_earned(card: Scorecard, question: Question) -> bool:
    """Or may have, by a marker's hand."""
    result = card.exercises.get(question.name)
    return bool(result and result.score) or question.id in card.unmarked


def _by_cell(assignment: Assignment, facts: list[tuple[str, Said]]) -> list[tuple[str, Said]]:
    """One that a cell has inherited counts only for the very same answer, and yields to the cell's own."""
    inherited = [
        (heir, replace(fact, work="another")) for key, fact in facts for heir in assignment.heirs(key)
    ]
    return inherited + [(assignment.key_now(key), fact) for key, fact in facts]


def by_notebook(standings: dict[str, Standing]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for one in standings.values():
        scores[one.question.notebook] += one.score or 0
    return scores
