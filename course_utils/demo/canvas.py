"""A sample class's work as Canvas hands it over, with the accidents that every real class has."""

import copy
import csv
import json
import random
import re
import zipfile
from dataclasses import replace
from pathlib import Path

from course_utils.authoring.lesson import Lesson
from course_utils.demo.students import BLANK, Sample, fill_in, model_answers, sample_class

LATE, RENAMED, COPIED_CELL, CUT_OFF = "s003", "s004", "s005", "s006"
UNRECOGNISED = "unrecognised"  # in place of a mistake's name

# By lesson, a wrong answer that it has no name for. Two students hand it in.
_ODD_STUDENTS = ("s007", "s008")
_ODD_ANSWERS = {
    "01_gradient_descent": (
        "loss_function",
        "def loss_function(data, theta):\n"
        "    errors = theta[0] * data[:, 0] + theta[1] - data[:, 1]\n"
        "    return np.median(errors**2)\n",
    ),
    "03_word_embeddings": (
        "compute_cost",
        "def compute_cost(y, yhat, batch_size):\n    return np.median(-np.sum(y * np.log(yhat), axis=0))\n",
    ),
}
LESSONS = list(_ODD_ANSWERS)


def canvas_id(student: str) -> str:
    return str(1000 + int(student[1:]))


def column(lesson: str) -> str:
    return f"{lesson} ({501 + LESSONS.index(lesson)})"


def demo_class(lesson: Lesson, size: int) -> list[Sample]:
    samples, (function, code) = [], _ODD_ANSWERS[lesson.name]
    for sample in sample_class(lesson, size):
        if sample.student in _ODD_STUDENTS:
            answers, faults = sample.answers | {function: code}, sample.faults | {function: UNRECOGNISED}
            sample = replace(sample, answers=answers, faults=faults)
        sample = replace(sample, answers=sample.answers | _essays(lesson, sample))
        samples.append(_without_stacked_mistakes(lesson, sample))
    return samples


def _essays(lesson: Lesson, sample: Sample) -> dict[str, str]:
    """Something to mark: a part of the model answer, or a shrug. Only the two odd students write alike."""
    if not sample.answers:
        return {}
    author, essays = _ODD_STUDENTS[0] if sample.student in _ODD_STUDENTS else sample.student, {}
    for key, model in model_answers(lesson).items():
        if key not in lesson.exercises:
            rng, sentences = random.Random(f"{key}/{author}"), re.split(r"(?<=\.)\s+", model.strip())
            kept = sorted(rng.sample(range(len(sentences)), rng.randint(2, len(sentences) - 1)))
            aside = f"I tried it with seed {int(author[1:])}, and saw the same."
            essay = " ".join([*(sentences[n] for n in kept), aside])
            essays[key] = "I am not sure." if int(author[1:]) % 5 == 0 else essay
    return essays


def _without_stacked_mistakes(lesson: Lesson, sample: Sample) -> Sample:
    """A wrong function that calls another can cancel its mistake, and then has no score of its own."""
    answers, faults = dict(sample.answers), dict(sample.faults)
    tainted: set[str] = set()
    for name in (name for name in lesson.exercises if faults.get(name) != BLANK):
        calls_one = any(f"{other}(" in answers[name] for other in tainted)
        if calls_one and name in faults:
            answers[name] = model_answers(lesson)[name]
            del faults[name]
        if calls_one or name in faults:
            tainted.add(name)
    return replace(sample, answers=answers, faults=faults)


def write_download(path: Path, released: Path, samples: list[Sample]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for attachment, sample in enumerate(samples, 70001):
            student, notebook = sample.student, fill_in(released, sample.answers)
            if student == COPIED_CELL:
                cells = notebook["cells"]
                first = next(i for i, c in enumerate(cells) if c["source"] in sample.answers.values())
                cells.insert(first, copy.deepcopy(cells[first]))
            text = json.dumps(notebook, indent=1)
            owner = f"student{student[1:]}{'_LATE' if student == LATE else ''}_{canvas_id(student)}"
            name = "homework (1).ipynb" if student == RENAMED else released.name
            archive.writestr(f"{owner}_{attachment}_{name}", text[:9000] if student == CUT_OFF else text)


def write_sheet(path: Path, size: int, points: dict[str, float]) -> None:
    """The gradebook's export, with one student more, who hands in nothing. `points` is by lesson."""
    with path.open("w", newline="", encoding="utf-8") as file:
        sheet = csv.writer(file)
        sheet.writerow(["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *map(column, points)])
        sheet.writerow(["    Points Possible", "", "", "", "", *(f"{most:.2f}" for most in points.values())])
        for number in range(1, size + 2):
            student = f"s{number:03d}"
            row = [f"Student {number:03d}", canvas_id(student), student, student, "Section 1"]
            sheet.writerow(row + [""] * len(points))
