"""The solution goes first, in the real sandbox. That proves the grader, and shows what the work needs.

Time is noisy, and the same work must always get the same grade. So an overrun is held well before the limit
starts to grow: a slower or faster run of the solution can withhold a score, but cannot change one.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import ceil, log2
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.grading.holding import Allowance
from course_utils.grading.plan import Plan
from course_utils.grading.scorecard import Scorecard
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.usage import Cause, Usage

UNSOLVED = "unsolved"  # the tag of a test cell that the solution is not meant to pass
_ROOM = 3  # a default limit grows until it is this many times what the solution takes
_SPARE = 10  # with a time limit below this many times the solution's, an overrun is held
_WIDE = 16  # times a default limit, for the solution
_TIMES = ("exercise_seconds", "cell_seconds", "submission_seconds")
_NEVER_DATA = ("/dev", "/etc", "/proc", "/run", "/sys")


class SolutionFails(CourseError):
    """Then no student's score could be trusted."""


@dataclass(frozen=True)
class Trial:
    card: Scorecard
    usage: Usage
    causes: list[Cause]


@dataclass(frozen=True)
class Needs:
    limits: Limits
    allowance: Allowance
    usage: Usage  # the solution's


def rehearse(plan: Plan, run: Callable[[Limits], Trial]) -> Needs:
    """`run` grades the solution. It runs again only if it was denied data that can be opened."""
    limits, sizes = plan.setup.limits, (*_TIMES, "memory_mb", "disk_mb", "processes")
    free = [name for name in sizes if name not in plan.rules.chosen_limits]
    while True:
        trial = run(replace(limits, **{name: _WIDE * getattr(limits, name) for name in free}))
        data = {path for path in trial.usage.paths if _is_data(plan, path) and not _is_open(limits, path)}
        if not data:
            break
        limits = replace(limits, readable=(*limits.readable, *sorted(data)))
    if failures := list(_failures(plan, trial.card)):
        raise SolutionFails(_why(plan, failures, trial))
    usage = trial.usage
    kinds = {question.kind for question in plan.questions}
    timers = [name for name, kind in zip(_TIMES, ("check", "assert"), strict=False) if kind in kinds]
    used = dict.fromkeys(timers, usage.longest_seconds) | {
        "submission_seconds": usage.seconds,
        "memory_mb": usage.memory_mb,
        "disk_mb": usage.disk_mb,
        "processes": usage.processes,
    }
    is_tight = any(getattr(limits, name) < _SPARE * used[name] for name in timers)
    grown = {name: _grown(getattr(limits, name), used[name]) for name in free if name in used}
    harmless = frozenset(cause for cause in trial.causes if cause.detail and cause.kind != "network")
    allowance = Allowance(harmless, is_tight or plan.rules.is_untimed)
    return Needs(replace(limits, **grown), allowance, usage)  # type: ignore[arg-type]


def _grown(limit: float, used: float) -> float:
    return limit * 2 ** ceil(log2(max(1, _ROOM * used / limit)))


def _is_open(limits: Limits, path: str) -> bool:
    return any(Path(path).resolve().is_relative_to(Path(one).resolve()) for one in limits.readable)


def _is_data(plan: Plan, name: str) -> bool:
    """Only what the solution itself asked for is opened: a folder beside it could hold anything."""
    path, private = Path(name).resolve(), [Path(one).resolve() for one in plan.setup.private]
    closed = [Path(one).resolve() for one in (*plan.closed, *_NEVER_DATA)]
    return (
        (path.is_file() or path.is_dir())
        and not any(part.startswith(".") for part in path.parts)
        and not any(path.is_relative_to(one) for one in closed)
        and not any(one.is_relative_to(path) for one in (*closed, *private, Path.home()))
    )


def _failures(plan: Plan, card: Scorecard) -> Iterator[str]:
    exempt = {
        plan.key(template.name, cell.grade_id)
        for template in plan.templates
        for cell in template.cells
        if UNSOLVED in cell.tags
    }
    for question in plan.questions:
        result = card.exercises.get(question.name)
        if result and result.score < result.max_score and question.id not in exempt:
            reason = result.wrong if question.explains else ""
            yield f"{question.name} earns {result.score:g} of {result.max_score:g}. {reason}".strip()


def _first_error(plan: Plan, card: Scorecard) -> Iterator[str]:
    for template in plan.templates:
        for number, cell in enumerate(json.loads(card.files[f"{template.name}.ipynb"])["cells"], 1):
            for output in [] if UNSOLVED in cell["metadata"].get("tags", []) else cell.get("outputs", []):
                if output["output_type"] == "error":
                    yield f"The first error is in cell {number} of {template.name}.ipynb:"
                    yield from (f"  {line}" for line in output["traceback"][-2:])
                    return
                if output.get("name") == "stderr" and cell["metadata"].get("nbgrader", {}).get("grade"):
                    yield f"Cell {number} of {template.name}.ipynb writes to stderr, which fails a test:"
                    yield f"  {output['text'].strip()[:200]}"
                    return


def _why(plan: Plan, failures: list[str], trial: Trial) -> str:
    causes = [f"Cause: {cause}." for cause in list(dict.fromkeys(trial.causes))[:3]]
    if closed := [path for path in trial.usage.paths if not _is_data(plan, path)]:
        causes = [
            f"Cause: it reads {closed[0]}, which is not opened to students' code.",
            "Put the data beside the notebook, or in a folder of its own, such as the course's data/.",
        ]
    cure = (
        "Mend the solution or the test in source/; if it ran out of time, raise the limit in limits.toml. "
        f"A test cell that the solution is not meant to pass takes the tag `{UNSOLVED}`."
    )
    lines = [*failures[:5], *_first_error(plan, trial.card), *(causes or [cure])]
    head = f"The solution of {plan.lesson} does not earn everything under this grader, so nobody was scored."
    return "\n  ".join([head, *lines])
