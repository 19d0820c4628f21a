"""Finding a wrong answer's faulty lines in the sandbox. Grades never wait for it."""

from course_utils.grading.functions import BoxedAnswers, Reading
from course_utils.judge.case import Case
from course_utils.judge.result import Result
from course_utils.judge.stored import dump_suite
from course_utils.judge.suite import Checks, Suite
from course_utils.locate.advice import with_findings
from course_utils.locate.answer import is_worth_searching
from course_utils.notebook.program import Step
from course_utils.notebook.statements import split_statements

WARM_SEARCH = "import course_utils.locate.find"
# It is loaded after the answer, as one more function of the notebook, and called like any other.
_SEARCH = """def _search(*arguments):
    from course_utils.locate.find import find_in_sandbox

    return find_in_sandbox(*arguments, globals())"""


def with_lines(
    answers: BoxedAnswers, checks: Checks, result: Result, stand_ins: tuple[str, ...] = ()
) -> Result:
    """`checks` must be the public ones, since they enter the student's process."""
    program, name = answers.program, checks.name
    if checks.is_sealed or not is_worth_searching(result) or not program.definitions(name):
        return result
    cell = program.definitions(name)[-1].cell
    source = _on_their_lines([step for step in program.steps if step.cell == cell])
    steps = (*program.needed(name, stand_ins), Step(0, split_statements(_SEARCH)[0]))
    seconds = answers.box.limits.exercise_seconds / 2
    case = Case(dump_suite(Suite("", {name: checks})), source, result.behaviour, seconds)
    with answers.calling(Reading("_search", steps, stand_ins, is_full_run=True)) as call:
        return with_findings(result, checks, call(case.request).get("value"), source)


def _on_their_lines(steps: list[Step]) -> str:
    """A cell as plain Python, less whatever does not parse."""
    source = ""
    for statement in (step.statement for step in steps if step.statement.kind != "broken"):
        gap = "\n" * (statement.line - 1 - source.count("\n"))
        source += (gap or ("; " if source else "")) + statement.text
    return source
