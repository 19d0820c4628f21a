"""What a class's grades add up to: who made which mistake, and how each question went."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean, median

from course_utils.judge.result import Result
from course_utils.pages.outline import Outline
from course_utils.record.grades import Grade

_BINS = 10


@dataclass(frozen=True)
class Group:
    """Students who got one exercise wrong in the same way."""

    anchor: str
    students: list[Grade]
    example: Grade  # the one with the least code
    result: Result  # the example's
    code: str


@dataclass(frozen=True)
class Breakdown:
    name: str
    passed: int
    failed: int
    blank: int
    mean: float
    max_score: float
    named: list[Group]  # the largest first
    unrecognised: list[Group]


@dataclass(frozen=True)
class Written:
    title: str
    blank: int
    marked: int
    waiting: list[Grade]
    mean: float | None  # of those that are marked
    max_score: float


@dataclass(frozen=True)
class Distribution:
    counts: list[int]  # by tenth of the maximum; the last also holds full marks and extra credit
    median: float
    max_score: float


def distribution(scores: list[float], max_score: float) -> Distribution | None:
    if not scores or not max_score:
        return None
    bins = Counter(max(0, min(int(round(_BINS * score / max_score, 6)), _BINS - 1)) for score in scores)
    return Distribution([bins[index] for index in range(_BINS)], median(scores), max_score)


def exercises(graded: list[Grade]) -> list[Breakdown]:
    return [
        _exercise(number, name, standing.question.answer, takers)
        for number, (name, standing) in enumerate(graded[0].exercises.items() if graded else (), 1)
        if (takers := [grade for grade in graded if name in grade.card.exercises])
    ]


def _exercise(number: int, name: str, answer_cell: str, grades: list[Grade]) -> Breakdown:
    results = [grade.card.exercises[name] for grade in grades]
    alike: dict[tuple[str | None, str], list[Grade]] = defaultdict(list)
    for grade, result in zip(grades, results, strict=True):
        if result.state == "failed":
            alike[result.mistake, "" if result.mistake else result.behaviour or result.wrong].append(grade)
    groups = []
    for rank, students in enumerate(sorted(alike.values(), key=len, reverse=True), 1):
        example = min(students, key=lambda grade: len(grade.card.answers.get(answer_cell, "")))
        code = example.card.answers.get(answer_cell, "")
        groups.append(Group(f"group-{number}-{rank}", students, example, example.card.exercises[name], code))
    states = Counter(result.state for result in results)
    return Breakdown(
        name,
        states["passed"],
        states["failed"],
        len(results) - states["passed"] - states["failed"],
        fmean(grade.exercises[name].score or 0 for grade in grades),
        results[0].max_score,
        [group for group in groups if group.result.mistake],
        [group for group in groups if not group.result.mistake],
    )


def commonest(tallies: list[Breakdown], count: int) -> list[Group]:
    """The groups that are most worth a class's time: the largest, and of equals those that cost most."""
    groups = [group for exercise in tallies for group in exercise.named + exercise.unrecognised]
    return sorted(groups, key=lambda g: (-len(g.students), g.result.score - g.result.max_score))[:count]


def written(outline: Outline, graded: list[Grade]) -> list[Written]:
    tallies = []
    for section in outline.sections:
        rows = [(grade, grade.standings[section.id]) for grade in graded if section.id in grade.standings]
        if rows and not rows[0][1].question.is_automatic:
            marks = [one.score or 0 for _, one in rows if one.is_adjusted and not one.doubt]
            waiting = [grade for grade, one in rows if one.doubt]
            mean = fmean(marks) if marks else None
            blank = len(rows) - len(marks) - len(waiting)
            tallies.append(Written(section.title, blank, len(marks), waiting, mean, rows[0][1].max_score))
    return tallies
