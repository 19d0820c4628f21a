"""Ordinary nbgrader assignments, each with a class of distinct answers, right and wrong."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


@dataclass(frozen=True)
class Question:
    solution: str
    mistake: tuple[str, str]  # a piece of the solution, and what a fifth of the class writes there
    test: str


@dataclass(frozen=True)
class Assignment:
    start: str
    questions: list[Question]
    write_data: Callable[[Path], None]


def _flats(rows: int) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        import pandas as pd

        rng = np.random.default_rng(0)
        area, age = rng.uniform(20, 150, rows).round(1), rng.integers(0, 90, rows)
        price = (3 * area - age + rng.normal(0, 20, rows)).round(2)
        district = rng.choice(["north", "south", "east", "west"], rows)
        table = pd.DataFrame({"district": district, "area": area, "age": age, "price": price})
        table.loc[::25, "area"] = None
        table.to_csv(folder / "flats.csv", index=False)

    return write


def _text(folder: Path) -> None:
    words = [f"w{int(rank)}" for rank in np.random.default_rng(0).zipf(1.5, 30_000)]
    (folder / "text.txt").write_text(" ".join(words))


_CLEAN = Question(
    "clean = flats.dropna()",
    ("dropna()", "fillna(0)"),
    "assert len(clean) == len(flats) - len(flats) // 25",
)
_MEANS = Question(
    "means = clean.groupby('district')['price'].mean()",
    ("mean()", "sum()"),
    "assert list(means.index) == ['east', 'north', 'south', 'west'] and means.between(150, 280).all()",
)
ASSIGNMENTS = {
    "pandas, seaborn, scikit-learn": Assignment(
        "import numpy as np\nimport pandas as pd\nimport matplotlib.pyplot as plt\nimport seaborn as sns\n"
        "from sklearn.linear_model import LinearRegression\n"
        "from sklearn.model_selection import train_test_split\n"
        "flats = pd.read_csv('flats.csv')\nflats.head()",
        [
            _CLEAN,
            _MEANS,
            Question(
                "ax = sns.scatterplot(data=clean, x='area', y='price', hue='district')",
                ("x='area'", "x='age'"),
                "assert (ax.get_xlabel(), ax.get_ylabel()) == ('area', 'price')",
            ),
            Question(
                "train, test = train_test_split(clean, test_size=0.25, random_state=0)\n"
                "model = LinearRegression().fit(train[['area', 'age']], train['price'])",
                ("train['price']", "-train['price']"),
                "assert model.score(test[['area', 'age']], test['price']) > 0.9",
            ),
        ],
        _flats(500),
    ),
    "text and SciPy": Assignment(
        "import re\nfrom collections import Counter\nimport numpy as np\nfrom scipy import optimize, stats\n"
        "words = open('text.txt').read().split()",
        [
            Question("counts = Counter(words)", ("(words)", "(set(words))"), "assert counts['w1'] > 10_000"),
            Question(
                "pairs = Counter(zip(words, words[1:]))",
                ("[1:]", "[2:]"),
                "assert pairs.total() == len(words) - 1",
            ),
            Question(
                "top = [n for _, n in Counter(words).most_common(20)]\n"
                "slope = stats.linregress(np.log(np.arange(1, 21)), np.log(top)).slope",
                ("np.log(top)", "top"),
                "assert abs(slope + 1.5) < 0.1",
            ),
            Question(
                "def root(a):\n    return optimize.brentq(lambda x: x * x - a, 0, a + 1)",
                ("x * x", "x + x"),
                "assert all(abs(root(a) ** 2 - a) < 1e-6 for a in range(1, 50))",
            ),
        ],
        _text,
    ),
    "a 50 MB table": Assignment(
        "import pandas as pd\nflats = pd.read_csv('flats.csv')", [_CLEAN, _MEANS], _flats(2_400_000)
    ),
}


def managed(cell: nbformat.NotebookNode, grade_id: str, **flags: object) -> nbformat.NotebookNode:
    meta = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": grade_id}
    cell.metadata["nbgrader"] = meta | flags
    return cell


def write_source(assignment: Assignment, folder: Path) -> None:
    cells = [new_code_cell(assignment.start)]
    for number, question in enumerate(assignment.questions):
        solution = f"### BEGIN SOLUTION\n{question.solution}\n### END SOLUTION"
        cells += [
            managed(new_code_cell(solution), f"q{number}", solution=True),
            managed(new_code_cell(question.test), f"t{number}", grade=True, locked=True, points=1),
        ]
    folder.mkdir(parents=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=KERNEL), folder / f"{folder.name}.ipynb")
    assignment.write_data(folder)


def answers(assignment: Assignment, draw: random.Random) -> dict[str, str]:
    """No two students' cells have the same text."""
    return {
        f"q{number}": f"attempt = {draw.random()}\n"
        + (one.solution.replace(*one.mistake) if draw.random() < 0.2 else one.solution)
        for number, one in enumerate(assignment.questions)
    }
