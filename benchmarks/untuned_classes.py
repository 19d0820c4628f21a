"""Classes for the assignments in untuned/, which a model wrote from the docs alone. Nothing is tuned to them.

A question's first right answer is its solution. `$a`, `$b` and `$c` stand for a student's own names.
"""

import copy
import random
import textwrap
import tomllib
from pathlib import Path
from string import Template
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from assignments import KERNEL, managed
from common import hand_in, timed
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

NAMES = ["res", "tmp", "out_", "vals", "stuff", "my_var", "data1", "acc", "foo", "ans", "thing", "cur"]
Question = dict[str, Any]


def _marks(folder: Path) -> None:
    (folder / "marks.txt").write_text("# name,mark\ns001,91\ns002,58\n\ns003,77\ns004,40\ns005,66\n", "utf-8")


def _churn(folder: Path, rows: int = 1200) -> None:
    rng = np.random.default_rng(3)
    age, fee = rng.integers(18, 80, rows).astype(float), rng.gamma(5, 12, rows).round(2)
    months, plan = rng.integers(1, 72, rows), rng.choice(["basic", "plus", "pro"], rows)
    churn = rng.random(rows) < 1 / (1 + np.exp(0.07 * months - 0.03 * fee - (plan == "basic") + 0.5))
    age[rng.random(rows) < 0.08] = np.nan
    table = pd.DataFrame({"age": age, "fee": fee, "months": months, "plan": plan, "churn": churn.astype(int)})
    table.to_csv(folder / "churn.csv", index=False)


def _requests(folder: Path, rows: int = 300_000) -> None:
    rng = np.random.default_rng(4)
    opened = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 365 * 86400, rows), "s")
    table = pd.DataFrame({"id": np.arange(rows), "opened": opened})
    table["closed"] = opened + pd.to_timedelta(rng.exponential(2e5, rows).astype(int), "s")
    table["borough"] = rng.choice(["Bronx", "Queens", "queens ", "Brooklyn", "BROOKLYN", "Manhattan"], rows)
    table["zip"] = rng.choice(["00501", "10001", "11201"], rows)
    texts = ["Loud music, late at night", "Pothole near the café", "NOISE from building work"]
    table["text"] = rng.choice([*texts, 'Sign says "no parking"', "Street noise complaint", ""], rows)
    table["cost"] = rng.gamma(2, 40, rows).round(2)
    references = " ref " + pd.Series(rng.integers(10**6, 10**7, rows)).astype(str)
    table["text"] = table.text.where(table.text == "", table.text + references)
    table.loc[rng.random(rows) < 0.05, "closed"] = pd.NaT
    (folder / "data").mkdir()
    table.to_csv(folder / "data/requests.csv", index=False)


DATA = {
    "first_year": _marks,
    "numerical": lambda _folder: None,
    "machine_learning": _churn,
    "city_data": _requests,
}


def _code(question: Question, body: str, names: list[str]) -> str:
    body = Template(body).safe_substitute(dict(zip("abc", names, strict=True)))
    return f"{question['head']}\n{textwrap.indent(body, '    ')}" if "head" in question else body


def _source(setup: str, questions: list[Question]) -> Any:
    cells = [managed(new_code_cell(setup), "setup", locked=True)]
    for one in questions:
        solution = f"### BEGIN SOLUTION\n{one['right'][0]}\n### END SOLUTION"
        new = new_markdown_cell if one["kind"] == "written" else new_code_cell
        by_hand = {} if one["kind"] == "code" else {"grade": True, "points": 2}
        answer = managed(new(_code(one, solution, NAMES[:3])), one["id"], solution=True, **by_hand)
        cells += [new_markdown_cell(one["text"]), answer]
        if not by_hand:
            test = f"{one['public']}\n### BEGIN HIDDEN TESTS\n{one['hidden']}\n### END HIDDEN TESTS"
            cells.append(managed(new_code_cell(test), f"test_{one['id']}", grade=True, locked=True, points=2))
    return new_notebook(cells=cells, metadata=KERNEL)


def _answered(released: Any, questions: dict[str, Question], draw: random.Random) -> Any:
    """With some blanks and mistakes, and further cells of the student's own."""
    skill, cells = draw.uniform(0.55, 1), []
    for cell in copy.deepcopy(released.cells):
        cells.append(cell)
        one = questions.get(cell.metadata.get("nbgrader", {}).get("grade_id"))
        if one and draw.random() < skill + 0.25:
            ways = one["right"] if draw.random() < skill else one.get("wrong", one["right"])
            cell.source = _code(one, draw.choice(ways), draw.sample(NAMES, 3))
            cells += [new_code_cell(text) for text in one.get("extra", []) if draw.random() < 0.3]
    return released | {"cells": cells}


def untuned_class(name: str, folder: Path, size: int, seed: int) -> str:
    assignment = tomllib.loads(
        Path(__file__).with_name("untuned").joinpath(f"{name}.toml").read_text("utf-8")
    )
    (source := folder / "source/ps").mkdir(parents=True)
    DATA[name](source)
    nbformat.write(_source(**assignment), source / "ps.ipynb")
    (folder / "nbgrader_config.py").write_text("")
    timed(folder, "nbgrader", "generate_assignment", "ps")
    released, draw = nbformat.read(folder / "release/ps/ps.ipynb", 4), random.Random(seed)
    questions = {one["id"]: one for one in assignment["questions"]}
    hand_in(folder, "ps", {f"s{n:04d}": _answered(released, questions, draw) for n in range(size)})
    return "ps"
