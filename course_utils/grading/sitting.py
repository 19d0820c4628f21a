"""What each way of scoring is given: one submission's notebooks, and the sandboxes to run them in."""

from collections.abc import Callable
from dataclasses import dataclass

from course_utils.grading.choose import Candidate
from course_utils.grading.holding import Witness
from course_utils.grading.plan import Plan
from course_utils.grading.scorecard import Scorecard
from course_utils.notebook.questions import Question
from course_utils.sandbox.box import Box


@dataclass(frozen=True)
class Sitting:
    plan: Plan
    notebooks: dict[str, Candidate]  # by template; one that was not handed in is left out
    box: Box
    solutions_box: Box  # shared by all submissions
    witness: Witness


Scorer = Callable[[Sitting, list[Question], Scorecard], None]  # fills in the card, for questions of one kind
