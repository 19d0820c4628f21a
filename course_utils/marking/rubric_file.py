"""A lesson's rubric.toml, where each question's rubric starts."""

import math
from dataclasses import dataclass
from typing import Annotated

import msgspec

from course_utils.errors import CourseError, did_you_mean
from course_utils.files import read_toml
from course_utils.marking.appraisals import Refusal
from course_utils.record.assignment import RUBRIC, Assignment
from course_utils.record.facts import Item
from course_utils.record.rubrics import Rubric

MAX_ITEMS, MAX_TEXT = 50, 2_000


@dataclass(frozen=True)
class _Entry:
    points: float
    text: Annotated[str, msgspec.Meta(min_length=1)]


def read_rubrics(assignment: Assignment) -> dict[str, Rubric]:
    """By question. A written question whose items only take points away counts from full marks."""
    rubrics, where = {}, f"source/{assignment.name}/{RUBRIC}"
    questions = {key: one for one in assignment.questions for key in (one.name, one.id)}
    for name, table in read_toml(assignment.course.source(assignment.name) / RUBRIC).items():
        if not (question := questions.get(name)):
            raise CourseError(f"{where}: the lesson has no question {name}.{did_you_mean(name, questions)}")
        try:
            entries = msgspec.convert(table, dict[str, _Entry])
            items = tuple(Item(key, entry.text, entry.points) for key, entry in entries.items())
            from_full = not question.is_automatic and all(item.points <= 0 for item in items)
            rubrics[question.id] = checked(Rubric(question.id, question.points, items, from_full))
        except (msgspec.ValidationError, CourseError) as error:
            raise CourseError(f"{where}, [{name}]: each item needs points and text. {error}") from None
    return rubrics


def checked(rubric: Rubric) -> Rubric:
    if len({item.id for item in rubric.items}) < len(rubric.items) or len(rubric.items) > MAX_ITEMS:
        raise Refusal(f"A rubric may have {MAX_ITEMS} items, each with an id of its own.")
    for item in rubric.items:
        if not item.text.strip() or len(item.text) > MAX_TEXT:
            raise Refusal(f"An item needs some words, and may have {MAX_TEXT:,} characters.")
        if not math.isfinite(item.points) or abs(item.points) > rubric.points:
            raise Refusal(f"An item cannot give or take more than the question's {rubric.points:g} points.")
    return rubric
