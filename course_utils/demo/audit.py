"""Holding the demo's grades to what was put in. Nothing here goes through the sandbox or the gradebook."""

import ast
import csv
from collections.abc import Iterator
from pathlib import Path

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import Lesson
from course_utils.authoring.variant import Variant
from course_utils.demo.canvas import CUT_OFF, LATE, UNRECOGNISED, canvas_id, column
from course_utils.demo.students import BLANK, Sample
from course_utils.judge.local import quietly
from course_utils.judge.verdict import judge, score
from course_utils.record.grades import Grade

Facts = dict[str, object]  # about one student


def expected_facts(
    lesson: Lesson, secret: str, samples: list[Sample], marks: dict[str, dict[str, float]]
) -> dict[str, Facts]:
    """By Canvas id. `marks` are those that the written answers got, by Canvas id and cell."""
    suites = build_suites(lesson, PUBLIC, secret)
    judged: dict[str, float] = {}

    def points(sample: Sample, name: str) -> float:
        if name not in sample.faults:
            return lesson.tests[name].points
        if sample.faults[name] == BLANK:
            return 0.0
        code = ast.unparse(ast.parse(sample.answers[name]))
        if code not in judged:
            variant = Variant(lesson, name, code)
            with quietly():
                judged[code] = score(*(judge(suite.exercises[name], variant) for suite in suites))
        return judged[code]

    def facts(sample: Sample) -> Facts:
        if sample.student == CUT_OFF:
            return {"status": "unreadable", "late": False, "uploaded": None}
        earned = {name: points(sample, name) for name in lesson.exercises}
        given = marks.get(canvas_id(sample.student), {})
        is_final = sample.answers.keys() - earned.keys() == given.keys()
        return {
            "status": "graded",
            "late": sample.student == LATE,
            "uploaded": round(sum(earned.values()) + sum(given.values()), 2) if is_final else None,
            **{name: (earned[name], sample.faults.get(name)) for name in earned},
        }

    return {canvas_id(sample.student): facts(sample) for sample in samples}


def found_facts(lesson: str, grades: list[Grade], sheet: Path) -> dict[str, Facts]:
    with sheet.open(newline="", encoding="utf-8-sig") as file:
        uploaded = {row["ID"]: row[column(lesson)] for row in csv.DictReader(file)}
    found = {}
    for grade in grades:
        cell = uploaded.get(grade.identity.id)
        facts: Facts = {"status": grade.status, "late": grade.lateness.late}
        facts["uploaded"] = float(cell) if cell else None
        for name, result in grade.card.exercises.items():
            fault = {"passed": None, "not_attempted": BLANK}.get(result.state, result.mistake or UNRECOGNISED)
            facts[name] = (grade.exercises[name].score, fault)
        found[grade.identity.id] = facts
    return found


def mismatches(expected: dict[str, Facts], found: dict[str, Facts]) -> Iterator[str]:
    for student in sorted(expected | found):
        wanted, got = expected.get(student, {}), found.get(student, {})
        for key in wanted | got:
            if wanted.get(key) != got.get(key):
                yield f"Canvas id {student}, {key}: expected {wanted.get(key)}, found {got.get(key)}"
