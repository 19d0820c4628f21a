"""Sample submissions, written from a lesson's own right answers and known mistakes."""

import json
import random
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_utils.authoring.lesson import Lesson

_MARKER = re.compile(r"^[ \t]*### (BEGIN|END) SOLUTION\n?", re.MULTILINE)
BLANK = "blank"


@dataclass(frozen=True)
class Sample:
    student: str
    answers: dict[str, str]  # by answer cell; one that is left out stays a stub
    faults: dict[str, str]  # by exercise: the name of its mistake, or BLANK


def copy_course(root: Path, target: Path, lessons: list[str]) -> None:
    """Make `target` a course folder with these lessons of the course in `root`."""
    for lesson in lessons:
        shutil.copytree(root / "source" / lesson, target / "source" / lesson, dirs_exist_ok=True)
        shutil.copytree(root / "release" / lesson, target / "release" / lesson, dirs_exist_ok=True)
    for config in root.glob("nbgrader_config.*"):
        shutil.copy(config, target)


def model_answers(lesson: Lesson) -> dict[str, str]:
    return {cell.grade_id: _MARKER.sub("", cell.source) for cell in lesson.cells if cell.is_answer}


def fill_in(released: Path, answers: Mapping[str, str]) -> dict[str, Any]:
    """The student version of a notebook, with these answers typed in."""
    notebook: dict[str, Any] = json.loads(released.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = answers.get(
            cell["metadata"].get("nbgrader", {}).get("grade_id"), "".join(cell["source"])
        )
    return notebook


def sample_class(lesson: Lesson, size: int, seed: int = 0) -> Iterator[Sample]:
    """The first student is all right, and the second hands in a blank. No two of the rest are alike."""
    rng, model = random.Random(f"{seed}/{lesson.name}"), model_answers(lesson)
    for number in range(1, size + 1):
        student = f"s{number:03d}"
        answers, faults = dict(model), {}
        for name, exercise in lesson.exercises.items():
            luck = {1: 0.0, 2: 1.0}.get(number, rng.random())
            if luck > 0.95:
                faults[name] = BLANK
                del answers[name]
                continue
            if luck > 0.75:
                # A few mistakes are common and the rest are rare, as in a real class.
                weights = [1 / rank for rank in range(1, len(exercise.wrong_answers) + 1)]
                mistake = rng.choices(exercise.wrong_answers, weights)[0]
                faults[name], answers[name] = (
                    mistake.label,
                    _MARKER.sub("", mistake.code(lesson.solution(name))),
                )
            elif luck > 0.3:
                answers[name] = rng.choice(exercise.right_answers).source
            answers[name] = re.sub(r"(?m)^(def .*:)$", rf"\1  # {student}", answers[name], count=1)
        written = model.keys() - lesson.exercises.keys()
        answers |= dict.fromkeys(written, f"{student} explains it here, with $x^2$ for good measure.")
        yield Sample(student, {} if number == 2 else answers, faults)
