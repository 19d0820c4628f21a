"""The lesson that the examples of docs/authoring.md make, built with that page's own script."""

import re

from lessons import ROOT

NAME = "manual"


def blocks():
    """Each example's first line, and the rest."""
    text = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
    return [block.split("\n", 1) for block in re.findall(r"^```python\n(.*?)\n```$", text, re.M | re.S)]


def write_lesson(source, examples=None, name=NAME):
    """Each check or assert cell is worth 4 points."""
    make = {}
    exec(dict(blocks())["# make_notebook.py"], make)
    cells, declarations = [], []
    for title, code in examples or blocks():
        if title == "# exercises.py":
            declarations.append(code)
        elif title == "# given cell":
            cells.append(make["new_code_cell"](code))
        elif title == "# assert cell":
            cells.append(make["test"]("asserts", code, 4))
        elif call := re.fullmatch(r'# answer cell, followed by (check\("?(\w+)"?\))', title):
            cells += [make["answer"](call[2], code), make["test"](f"check_{call[2]}", call[1], 4)]
        elif title == "# answer cell, followed by an assert cell":
            cells.append(make["answer"]("asserted", code))
        else:
            assert title == "# make_notebook.py"
    (source / name).mkdir(parents=True)
    make["save"](source / name / f"{name}.ipynb", [*cells, make["written"]("why", "Because.", 1)])
    (source / name / "exercises.py").write_text("\n\n".join(declarations) + "\n", encoding="utf-8")
    return source / name


def one_exercise(source, call, solution, declaration, given=""):
    """A lesson with the page's imports and one answer."""
    imports = [dict(reversed(blocks()))[title] for title in ("# given cell", "# exercises.py")]
    examples = [
        ("# given cell", f"{imports[0]}\n{given}"),
        (f"# answer cell, followed by {call}", solution),
        ("# exercises.py", f"{imports[1]}\n{declaration}"),
    ]
    return write_lesson(source, examples)
