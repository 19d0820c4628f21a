"""What one submission costs in the sandbox, in processor time, beside a fresh Jupyter kernel.

python benchmarks/sandbox.py [SUBMISSIONS]
"""

import os
import subprocess
import sys
from contextlib import closing

import psutil
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import WARM_SHELL, Launcher, Setup
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import CellRan, RunCell

TABLE = [
    "import numpy as np, pandas as pd, seaborn as sns\nfrom sklearn.linear_model import LinearRegression",
    "frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)), columns=list('xyz'))\nframe.head()",
    "frame.groupby(frame.x > 0).mean()",
    "model = LinearRegression().fit(frame[['x', 'y']], frame.z)\nmodel",
    "assert len(model.coef_) == 2",
]
NOTEBOOKS = {
    "one empty cell": ["pass"],
    "pandas and scikit-learn": TABLE,
    "and a seaborn figure": [*TABLE, "sns.scatterplot(frame, x='x', y='y')"],
}


def cpu() -> float:
    """This process's, and that of all that it has started and reaped."""
    return sum(os.times()[:4])


def submit(launcher: Launcher, cells: list[str]) -> tuple[str, ...]:
    with Box(launcher, {}) as box:
        for cell in cells:
            with box.timed(60):
                outputs = box.ask(RunCell(cell, 2**20), CellRan).outputs
            assert all(output["output_type"] != "error" for output in outputs), outputs
        return box.usage().modules


def ours(cells: list[str], count: int) -> tuple[float, float]:
    """To start, and for each submission."""
    start = cpu()
    with closing(Launcher(Setup(Limits(), imports=(WARM_SHELL, cells[0])))) as launcher:
        launcher.warm(f"import {module}" for module in submit(launcher, cells))
        warm = cpu() + _servers()
        for _ in range(count):
            submit(launcher, cells)
        return warm - start, (cpu() + _servers() - warm) / count


def _servers() -> float:
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children())


def kernel(cells: list[str]) -> float:
    start = cpu()
    NotebookClient(new_notebook(cells=list(map(new_code_cell, cells)))).execute(stderr=subprocess.DEVNULL)
    return cpu() - start


if __name__ == "__main__":
    for name, cells in NOTEBOOKS.items():
        (starting, each), theirs = ours(cells, int(sys.argv[1]) if sys.argv[1:] else 20), kernel(cells)
        print(f"{name}: {each * 1000:.0f} ms each, after {starting:.1f} s to start")
        print(f"  a kernel takes {theirs:.2f} s each, {theirs / each:.0f} times as long")
