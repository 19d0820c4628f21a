"""Solved notebooks, damaged at random: while the answers are still there, they earn everything."""

import copy
import random
import uuid

import pytest
from courses import as_files, code, make_course, solved
from lessons import LESSONS, lesson

from course_utils.classroom.planning import make_plan
from course_utils.grading.grader import Grader
from course_utils.grading.work import Work
from course_utils.record.assignment import Assignment


def is_answer(cell):
    return cell.get("answer", False)


def duplicate(rng, cells):
    cells.insert(rng.randrange(len(cells)), copy.deepcopy(rng.choice(cells)) | {"id": uuid.uuid4().hex})


def move(rng, cells):
    cells.insert(rng.randrange(len(cells)), cells.pop(rng.randrange(len(cells))))


def delete(rng, cells):
    cells.remove(rng.choice([cell for cell in cells if not is_answer(cell)]))


def retype(rng, cells):
    index = rng.choice([i for i, cell in enumerate(cells) if cell["cell_type"] == "code"])
    cells.insert(
        rng.randrange(len(cells)), code(cells[index]["source"]) | {"answer": is_answer(cells.pop(index))}
    )


def change_type(rng, cells):
    rng.choice(cells)["cell_type"] = rng.choice(["code", "markdown", "raw"])


def split(rng, cells):
    index = rng.choice([i for i, cell in enumerate(cells) if not is_answer(cell)])
    lines = cells[index]["source"].splitlines(keepends=True)
    cut = rng.choice([0, *(i for i, line in enumerate(lines) if line[0].isalpha())])
    halves = [copy.deepcopy(cells[index]) | {"source": "".join(part)} for part in (lines[:cut], lines[cut:])]
    cells[index : index + 1] = halves


def merge(rng, cells):
    first, second = rng.sample([cell for cell in cells if cell["cell_type"] == "code"], 2)
    first["source"] += "\n\n" + second["source"]
    first["answer"] = is_answer(first) or is_answer(second)
    cells.remove(second)


def strip(rng, cells):
    for cell in rng.sample(cells, rng.choice([1, len(cells) // 2, len(cells)])):
        cell["metadata"] = {}
        cell.pop("id", None)


def shuffle(rng, cells):
    rng.shuffle(cells)


DAMAGE = [duplicate, move, delete, retype, change_type, split, merge, strip] * 3 + [shuffle]


@pytest.mark.parametrize("name", LESSONS)
def test_damage_costs_nothing(tmp_path, name):
    with Grader(make_plan(Assignment(make_course(tmp_path, name), name))) as grader:
        for seed in range(40):
            rng, notebook = random.Random(seed), solved(name)
            for cell in notebook["cells"]:
                cell["answer"] = (
                    cell["metadata"].get("nbgrader", {}).get("grade_id") in lesson(name).exercises
                )
            damages = rng.choices(DAMAGE, k=rng.randint(1, 25))
            for damage in damages:
                damage(rng, notebook["cells"])
            record = grader.grade("s001", Work(as_files(name, notebook)))
            wrong = [result.message for result in record.exercises.values() if result.state != "passed"]
            assert (record.status, wrong) == ("graded", []), (seed, record.notes)
