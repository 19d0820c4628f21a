"""What the page is told about a class. No student is named until the marker asks."""

import hashlib
from dataclasses import asdict
from typing import Any

from course_utils.marking.actions import DECISIONS
from course_utils.marking.appraisals import appraisal_of, version_of
from course_utils.marking.desk import Desk
from course_utils.notebook.questions import Question
from course_utils.pages.markup import markdown
from course_utils.record.doubts import Doubt
from course_utils.record.grades import Grade
from course_utils.record.settle import unscored

Json = dict[str, Any]


def state(desk: Desk, key: str, epoch: str, revision: int) -> Json:
    """One question across the class: only the rows that have changed, for a page that has the rest."""
    desk.catch_up()
    questions = [one for one in desk.assignment.questions if one.id in desk.sections]
    questions.sort(key=lambda one: (one.is_automatic, list(desk.sections).index(one.id)))
    graded = {alias: grade for alias, grade in desk.grades.items() if grade.standings}
    waiting = {q.id: sum(bool(grade.standings[q.id].doubt) for grade in graded.values()) for q in questions}
    question = next((q for q in questions if q.id == key), None)
    is_whole = epoch != desk.epoch or not question
    question = question or next((q for q in questions if waiting[q.id]), questions[0])
    if not is_whole:
        graded = {alias: grade for alias, grade in graded.items() if desk.changed[alias] > revision}
    rubric, starter, copies = (
        desk.rubrics[question.id],
        desk.starters.get(question.id),
        _copies(desk, question),
    )
    return {
        "epoch": desk.epoch,
        "revision": desk.revision,
        "isWhole": is_whole,
        "question": question.id,
        "questions": [_question(desk, one) | {"waiting": waiting[one.id]} for one in questions],
        "rubric": {
            "items": [asdict(item) for item in rubric.items],
            "html": {item.text: markdown(item.text) for item in rubric.items},
            "fromFull": rubric.from_full,
            "starter": [asdict(item) for item in starter.items] if starter else [],
        },
        "rows": [_row(desk, alias, grade, question, copies) for alias, grade in graded.items()],
        "size": len(desk.grades),
        "final": sum(grade.final_score is not None or grade.is_excused for grade in desk.grades.values()),
    }


def _question(desk: Desk, question: Question) -> Json:
    section = desk.sections[question.id]
    return {
        "id": question.id,
        "title": question.name if question.is_automatic else section.title.replace("`", ""),
        "points": question.points,
        "isAutomatic": question.is_automatic,
        "takesComment": bool(question.answer),
    }


def _copies(desk: Desk, question: Question) -> dict[str, str]:
    words: dict[str, str] = {}
    for copy in desk.copies:
        if copy.cell == question.answer:
            shared = f"{len(copy.students)} students handed in this same {copy.what}."
            words |= dict.fromkeys(
                copy.students, "It holds the text of source/." if copy.of_source else shared
            )
    return words


def _row(desk: Desk, alias: str, grade: Grade, question: Question, copies: dict[str, str]) -> Json:
    standing, (kind, label, likeness) = grade.standings[question.id], _likeness(desk, grade, question)
    appraisal, mark, doubt = appraisal_of(grade, question), standing.mark, standing.doubt
    row = {
        "who": alias,
        "version": version_of(grade, question),
        "work": grade.card.work[:12],
        "group": hashlib.sha256(ascii(likeness).encode()).hexdigest()[:12],
        "kind": kind,
        "label": label,
        "automatic": standing.automatic,
        "appraisal": vars(appraisal),
    }
    sometimes = {
        "marker": mark and mark.marker,
        "extra": mark and not standing.doubted and mark.extra,
        "isExcused": standing.is_excused,
        "copy": copies.get(grade.student),
        "doubt": doubt and doubt.kind != "unmarked" and _doubt(doubt),
        "earlier": standing.doubted and {"score": standing.doubted.score, "points": standing.doubted.points},
    }
    return row | {key: value for key, value in sometimes.items() if value}


def _likeness(desk: Desk, grade: Grade, question: Question) -> tuple[str, str, object]:
    """Its kind, a few words for it, and what it shares with the answers that get the same mark."""
    card, text = grade.card, grade.card.answers.get(question.answer, "")
    if question.is_automatic and (result := card.exercises.get(question.name)):
        if result.state == "failed":
            is_telling = result.behaviour or ": " in result.wrong  # a bare failed assert could be any mistake
            way = result.mistake or (result.behaviour if is_telling else text, result.wrong, result.evidence)
            label = result.mistake or ("Fails only hidden cases" if result.evidence else result.wrong)
            return "answer", label[:80] or "Fails", (way, result.score)
        return ("passed", "Passed", "passed") if result.state == "passed" else ("blank", "Not attempted", "")
    if question.id not in card.unmarked:
        return "blank", "Blank", ""
    likeness = [grade.answers[question.id]]
    if desk.sections[question.id].is_code:  # its outputs could rest on any other code
        likeness += [
            card.answers.get(key, "") for key, (_, c) in desk.assignment.cells.items() if c.kind == "code"
        ]
    return "answer", " ".join(text[:200].split())[:80] or "See the notebook", likeness


def _doubt(doubt: Doubt) -> Json:
    return {
        "kind": doubt.kind,
        "text": doubt.describe(),
        "about": doubt.detail if doubt.kind == "held" else doubt.question,
        "decisions": DECISIONS.get(doubt.kind, {}),
    }


def pending(desk: Desk) -> list[Json]:
    """Each cause that keeps scores from being final, with whom it holds up."""
    desk.catch_up()
    causes: dict[str, Json] = {}  # by their words, as one decision settles a held cause for every question
    for alias, grade in sorted(desk.grades.items()):
        for doubt in grade.doubts:
            if (text := doubt.describe()) not in causes:
                causes[text] = _doubt(doubt) | {"question": doubt.question, "versions": {}}
            causes[text]["versions"][alias] = grade.card.work[:12]
    for (text, needs_grading), group in unscored(list(desk.grades.values())).items():
        kind, who = "regrade" if needs_grading else "unscored", sorted(desk.alias(g.student) for g in group)
        causes[text] = {"kind": kind, "text": text, "decisions": {}, "versions": dict.fromkeys(who, "")}
    return list(causes.values())


def names(desk: Desk) -> dict[str, str]:
    return {a: g.name if g.name == g.student else f"{g.name} ({g.student})" for a, g in desk.grades.items()}
