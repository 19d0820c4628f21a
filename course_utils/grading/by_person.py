"""Questions that a person marks. All that is decided here is whether there is anything to mark."""

import json

from course_utils.grading.scorecard import Scorecard
from course_utils.grading.sitting import Sitting
from course_utils.grading.work import digest_of
from course_utils.notebook.questions import Question


def score(sitting: Sitting, questions: list[Question], card: Scorecard) -> None:
    for question in questions:
        if not (candidate := sitting.notebooks.get(question.notebook)):
            continue
        laid, is_task = candidate.overlay, question.id not in card.answers
        is_unsure = (
            question.cell in laid.unsure & laid.found
        )  # one with no trace is absent, and waits as such
        if is_unsure:
            card.notes.append(
                f"{question.id} is blank, but other cells were added or changed, so it is left for a human"
            )
        if is_task or is_unsure:  # the answer could be anywhere
            rest = [[cell["source"], cell.get("attachments")] for cell in laid.own]
        else:
            rest = [images] if (images := laid.cell(question.cell).get("attachments")) else []
        if rest:
            card.besides[question.id] = digest_of({"": json.dumps(rest).encode()})
        if is_task or is_unsure or card.answers[question.id]:
            card.unmarked.append(question.id)
