"""Grading one notebook of one of our lessons: with hidden cases for instructors, without for learners."""

from dataclasses import dataclass

from course_utils.grading.functions import Functions
from course_utils.grading.judging import judge_exercises
from course_utils.judge.result import Result
from course_utils.judge.suite import Suite
from course_utils.notebook.cells import Cell
from course_utils.notebook.program import Program
from course_utils.notebook.statements import split_statements
from course_utils.sandbox.box import Box


@dataclass(frozen=True)
class Marked:
    results: dict[str, Result]
    notes: list[str]
    code: dict[str, str]  # what counted as each answer, helpers included


def warm_imports(suite: Suite) -> tuple[str, ...]:
    """The lesson's imports outside its demos, which are worth running once for the whole class."""
    statements = [s for source, demo in suite.given if not demo for s in split_statements(source)]
    return tuple(statement.text for statement in statements if statement.kind == "import")


def grade_lesson(
    box: Box,
    cells: list[Cell],
    public: Suite,
    solutions: Functions | None = None,
    hidden: Suite | None = None,
) -> Marked:
    program = Program(cells, list(public.exercises), public.given)
    functions = Functions(box, program, solutions)
    results, notes = judge_exercises(functions, public, hidden)
    broken = [step for step in program.steps if step.statement.kind == "broken"]
    notes += [
        f"cell {step.cell} was partly passed over: {step.statement.syntax_error}" for step in broken[:3]
    ]
    for name in public.exercises:
        versions = [step for step in program.definitions(name) if step.statement.kind == "definition"]
        if len({step.statement.text for step in versions}) > 1:
            notes.append(f"{name} is defined more than once; the last, in cell {versions[-1].cell}, counts")
    lesson_text = {statement.text for source, _ in public.given for statement in split_statements(source)}
    code = {
        name: "\n\n".join(
            dict.fromkeys(s.statement.text for s in steps if s.statement.text not in lesson_text)
        )
        for name, steps in functions.steps.items()
    }
    return Marked(
        results, notes, {name: text if program.definitions(name) else "" for name, text in code.items()}
    )
