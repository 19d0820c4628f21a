"""Writing a mark or a comment, only over the one that its marker saw."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from course_utils.errors import CourseError
from course_utils.notebook.questions import Question
from course_utils.record.facts import Comment, Mark
from course_utils.record.grades import Grade
from course_utils.record.rubrics import Rubric

MAX_COMMENT = 20_000


class Refusal(CourseError):
    """Unlike a locked gradebook or a broken setting, it would be the same on another try."""


@dataclass(frozen=True)
class Appraisal:
    """What a marker has decided about one answer. A change to the rubric's points leaves it the same."""

    items: tuple[str, ...] = ()
    base: float | None = None  # added to the items' points; with no items, the score
    comment: Annotated[str, Meta(max_length=10 * MAX_COMMENT)] = ""

    @property
    def mark(self) -> tuple[frozenset[str], float | None]:
        return frozenset(self.items), round(self.base or 0, 6) if self.items else self.base


@dataclass(frozen=True)
class Clash:
    """What has taken the place of what a marker saw. With no appraisal, it is the answer that has changed."""

    appraisal: Appraisal | None = None
    score: float | None = None
    marker: str = ""


def appraisal_of(grade: Grade, question: Question) -> Appraisal:
    standing, comment = grade.standings[question.id], grade.comments.get(question.answer, "")
    if not (mark := standing.mark) or standing.doubted:
        return Appraisal(comment=comment)
    return Appraisal(tuple(item.id for item in mark.items), mark.base if mark.items else mark.score, comment)


def version_of(grade: Grade, question: Question) -> str:
    """Names the very answer, and the points that it is out of; "" if there is none to mark."""
    return f"{grade.answers[question.id][:12]}/{question.points:g}" if grade.standings else ""


def facts_for(
    grade: Grade, question: Question, rubric: Rubric, before: Appraisal, after: Appraisal, marker: str
) -> list[Mark | Comment] | None:
    """None if somebody has decided otherwise since `before`. A change that is made already adds nothing."""
    now, facts = appraisal_of(grade, question), list[Mark | Comment]()
    if after.mark not in (before.mark, now.mark):
        if now.mark != _less_removed(before, rubric).mark:
            return None
        if not after.items and not 0 <= (after.base or 0) <= question.points:
            raise Refusal(f"A score for {question.name} must be from 0 to {question.points:g}.")
        if set(after.items) - {item.id for item in rubric.items}:
            raise Refusal("An item of this mark has been taken out of the rubric.")
        standing = grade.standings[question.id]
        extra = standing.mark.extra if standing.mark and not standing.doubted else None
        facts.append(rubric.give(grade.mark(question.id, None, extra, marker), after.items, after.base))
    if after.comment not in (before.comment, now.comment):
        if now.comment != before.comment:
            return None
        if not question.answer:
            raise Refusal(f"{question.name} has no answer cell to take a comment.")
        if len(after.comment) > MAX_COMMENT:
            raise Refusal(f"A comment may have {MAX_COMMENT:,} characters.")
        facts.append(grade.comment(question.answer, after.comment, marker))
    return facts


def _less_removed(appraisal: Appraisal, rubric: Rubric) -> Appraisal:
    """Taking an item out of the rubric is nobody's decision on this answer."""
    items = tuple(item.id for item in rubric.items if item.id in appraisal.items)
    return Appraisal(items, appraisal.base if items or not appraisal.items else None)
