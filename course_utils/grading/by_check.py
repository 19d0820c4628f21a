"""Questions that are scored by `check`: with hidden cases for instructors, and without for learners."""

from course_utils.grading.functions import BoxedAnswers
from course_utils.grading.holding import Allowance, Witness
from course_utils.grading.judging import judge_exercises
from course_utils.grading.recall import Recall
from course_utils.grading.scorecard import Scorecard
from course_utils.grading.sitting import Sitting
from course_utils.judge.suite import Suite
from course_utils.notebook.cells import Cell
from course_utils.notebook.program import Program
from course_utils.notebook.questions import Question
from course_utils.notebook.statements import split_statements


def score(sitting: Sitting, questions: list[Question], card: Scorecard) -> None:
    suites, candidate = sitting.plan.suites, sitting.notebooks[questions[0].notebook]
    assert suites
    solutions = BoxedAnswers(Witness(sitting.solutions_box, Allowance()), suites.program)  # loaded afresh
    check_cells(
        card, sitting.witness, candidate.cells, suites.public, solutions, suites.hidden, suites.recall
    )
    for question in questions:
        output = {"output_type": "stream", "name": "stdout", "text": card.exercises[question.name].message}
        candidate.overlay.cell(question.cell)["outputs"] = [output]


def warm_imports(suite: Suite) -> tuple[str, ...]:
    """The lesson's imports outside its demos, which are worth running once for the whole class."""
    statements = [s for source, demo in suite.given if not demo for s in split_statements(source)]
    return tuple(statement.text for statement in statements if statement.kind == "import")


def check_cells(
    card: Scorecard,
    witness: Witness,
    cells: list[Cell],
    public: Suite,
    solutions: BoxedAnswers | None = None,
    hidden: Suite | None = None,
    recall: Recall | None = None,
) -> None:
    program = Program(cells, list(public.exercises), public.given)
    lesson_text = {statement.text for source, _ in public.given for statement in split_statements(source)}
    for name in program.names:
        steps = program.own(name) if program.definitions(name) else ()
        texts = (step.statement.text for step in steps if step.statement.text not in lesson_text)
        card.answers[name] = "\n\n".join(dict.fromkeys(texts))
    answers = BoxedAnswers(witness, program, solutions, recall)
    card.exercises |= judge_exercises(answers, public, hidden, card)
    broken = [step for step in program.steps if step.statement.kind == "broken"]
    card.notes += [
        f"cell {step.cell} was partly passed over: {step.statement.syntax_error}" for step in broken[:3]
    ]
    for name in public.exercises:
        versions = [step for step in program.definitions(name) if step.statement.kind == "definition"]
        if len({step.statement.text for step in versions}) > 1:
            card.notes.append(
                f"{name} is defined more than once; the last, in cell {versions[-1].cell}, counts"
            )
