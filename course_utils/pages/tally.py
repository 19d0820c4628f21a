"""What a class's grades add up to: who made which mistake, and how each question went."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean, median

from course_utils.classroom.grades import Grade
from course_utils.judge.result import Result
from course_utils.pages.outline import Outline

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
class Exercise:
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


def exercises(outline: Outline, graded: list[Grade]) -> list[Exercise]:
    answer_cell = {cell: question.id for question in outline.questions for cell in question.cells}
    takers: dict[str, list[Grade]] = defaultdict(list)
    for grade in graded:
        for name in grade.record.exercises:
            takers[name].append(grade)
    return [
        _exercise(number, name, name if outline.is_lesson else answer_cell.get(name, name), grades)
        for number, (name, grades) in enumerate(takers.items(), 1)
    ]


def _exercise(number: int, name: str, answer_cell: str, grades: list[Grade]) -> Exercise:
    results = [grade.record.exercises[name] for grade in grades]
    alike: dict[tuple[str | None, str], list[Grade]] = defaultdict(list)
    for grade, result in zip(grades, results, strict=True):
        if result.state == "failed":
            alike[result.mistake, "" if result.mistake else result.behaviour or result.wrong].append(grade)
    groups = []
    for rank, students in enumerate(sorted(alike.values(), key=len, reverse=True), 1):
        example = min(students, key=lambda grade: len(grade.record.answers.get(answer_cell, "")))
        code = example.record.answers.get(answer_cell, "")
        groups.append(
            Group(f"group-{number}-{rank}", students, example, example.record.exercises[name], code)
        )
    states = Counter(result.state for result in results)
    return Exercise(
        name,
        states["passed"],
        states["failed"],
        len(results) - states["passed"] - states["failed"],
        fmean(grade.exercises[name].score or 0 for grade in grades),
        results[0].max_score,
        [group for group in groups if group.result.mistake],
        [group for group in groups if not group.result.mistake],
    )


def commonest(tallies: list[Exercise], count: int) -> list[Group]:
    """The groups that are most worth a class's time: the largest, and of equals those that cost most."""
    groups = [group for exercise in tallies for group in exercise.named + exercise.unrecognised]
    return sorted(groups, key=lambda g: (-len(g.students), g.result.score - g.result.max_score))[:count]


def written(outline: Outline, graded: list[Grade]) -> list[Written]:
    tallies = []
    for question in outline.questions:
        cells = [(grade, grade.cells[question.id]) for grade in graded if question.id in grade.cells]
        if cells and not cells[0][1].exercise:
            marks = [cell.score or 0 for _, cell in cells if cell.adjusted and not cell.waiting]
            waiting = [grade for grade, cell in cells if cell.waiting]
            mean = fmean(marks) if marks else None
            blank = len(cells) - len(marks) - len(waiting)
            tallies.append(Written(question.title, blank, len(marks), waiting, mean, cells[0][1].max_score))
    return tallies
