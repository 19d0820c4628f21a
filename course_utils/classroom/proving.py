"""`course verify` for assert cells: the solution passes, the blank fails, and mutants show what is weak."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from course_utils.authoring.mutants import Mutant, mutants
from course_utils.errors import CourseError, did_you_mean
from course_utils.grading.grader import Grader
from course_utils.grading.plan import Plan
from course_utils.grading.pool import cores, grade_in_parallel
from course_utils.grading.rehearsal import Needs, SolutionFails
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.work import Work
from course_utils.notebook.cells import read_cells

_MOST = 40  # mutants of one answer, since each is a run of the whole notebook


@dataclass
class Findings:
    lesson: str
    faults: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def describe(self) -> str:
        lines = [*self.lines, *(f"FAULT: {fault}" for fault in self.faults)]
        return "\n  ".join([f"{self.lesson}:", *lines])


def prove(plan: Plan, only: str | None = None) -> Findings:
    """A mutant that survives is no fault, since it may behave just as the solution does."""
    findings = Findings(plan.lesson)
    blank = Work({f"{one.name}.ipynb": json.dumps(one.notebook).encode() for one in plan.templates})
    try:
        with Grader(plan) as grader:
            needs = grader.start()
            solved, unsolved = (_graded(grader.grade("student", work)) for work in (plan.solution, blank))
    except SolutionFails as error:
        return replace(findings, faults=[str(error)])
    findings.lines += [f"the solution earns {solved.score:g} of {plan.max_score:g}", *_allowed(plan, needs)]
    findings.lines.append(f"the blank earns {unsolved.score:g}")
    findings.faults += [
        f"{name} gives points to a blank" for name, one in unsolved.exercises.items() if one.score
    ]
    tried = {str(number): row for number, row in enumerate(_mutated(plan, only))}
    # Many a mutant never ends, and none needs much longer than the solution.
    limits = replace(needs.limits, cell_seconds=2 + 3 * needs.usage.longest_seconds)
    rules = replace(plan.rules, chosen_limits=(*plan.rules.chosen_limits, "cell_seconds"))
    hurried = replace(plan, setup=replace(plan.setup, limits=limits), rules=rules)
    jobs = ((label, work) for label, (_, _, work) in tried.items())
    scores = {card.student: _graded(card).score for card in grade_in_parallel(hurried, jobs, cores())}
    changes: dict[str, dict[str, bool]] = {}
    for label, (key, mutant, _) in tried.items():
        changes.setdefault(key, {})[mutant.change] = scores[label] == solved.score
    for key, survives in changes.items():
        survivors = [change for change in survives if survives[change]]
        findings.lines.append(
            f"{key}: {len(survives) - len(survivors)} of {len(survives)} mutants lose points"
        )
        findings.lines += [f"  no test notices {change}" for change in survivors]
    return findings


def _graded(card: Scorecard) -> Scorecard:
    if card.status != "graded":
        raise CourseError(f"{card.lesson} cannot be verified: {'; '.join(card.notes)}.")
    return card


def _allowed(plan: Plan, needs: Needs) -> Iterator[str]:
    for name, limit in vars(needs.limits).items():
        if name == "readable":
            opened = [path for path in limit if path not in plan.setup.limits.readable]
            yield from (f"students' code may read {path}, as the solution does" for path in opened)
        elif limit != getattr(plan.setup.limits, name):
            yield f"{name} grows to {limit:g}, for the solution's needs"


def _mutated(plan: Plan, only: str | None) -> Iterator[tuple[str, Mutant, Work]]:
    """The solution, with one small change to one of the answers that asserts score."""
    checked = {question.answer for question in plan.questions if question.kind == "check"}
    keys = []
    for file, content in plan.solution.files.items():
        for index, cell in enumerate(read_cells(content)):
            key = plan.key(file.removesuffix(".ipynb"), cell.grade_id)
            if cell.is_answer and cell.kind == "code" and not cell.is_manual and key not in checked:
                keys.append(key)
                for mutant in _some_mutants(cell.source) if only in (None, key) else ():
                    notebook = json.loads(content)
                    notebook["cells"][index]["source"] = mutant.source
                    yield key, mutant, Work(plan.solution.files | {file: json.dumps(notebook).encode()})
    if only and only not in {*keys, *checked}:
        raise CourseError(f"{plan.lesson} has no answer called {only!r}.{did_you_mean(only, keys)}")


def _some_mutants(source: str) -> list[Mutant]:
    from IPython.core.inputtransformer2 import TransformerManager

    try:
        every = mutants(TransformerManager().transform_cell(source))
    except SyntaxError:
        return []
    return every[:: len(every) // _MOST + 1]
