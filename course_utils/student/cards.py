"""Showing results, hints and notes: as cards in a notebook, and as plain text anywhere else."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from course_utils.judge.choices import Menu
from course_utils.judge.result import Result
from course_utils.student.steps import NextStep


def show_result(result: Result) -> None:
    _show(result.message, "result", result=result)


def show_hint(title: str, text: str, more: str) -> None:
    _show(f"{title}: {text} {more}".strip(), "hint", title=title, text=text, more=more)


def show_menu(name: str, menu: Menu) -> None:
    """Plain text cannot hide an explanation until it is asked for, so it has none."""
    options = [f"({letter}) {option.text}" for letter, option in menu.lettered.items()]
    plain = [menu.question, *options, menu.how_to_answer(name) if menu.graded else ""]
    _show("\n".join(filter(None, plain)), "menu", name=name, menu=menu)


def show_note(text: str) -> None:
    show_step(NextStep(text))


def show_step(step: NextStep) -> None:
    _show(f"{step.text}\n{step.code}".strip(), "step", step=step)


def show_versions(versions: dict[str, str]) -> None:
    """Pieces of code side by side, each under its title."""
    from markupsafe import Markup
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    style = HtmlFormatter(nowrap=True)
    coloured = {title: Markup(highlight(code, PythonLexer(), style)) for title, code in versions.items()}
    _show("\n\n".join(f"{title}:\n{code}" for title, code in versions.items()), "versions", code=coloured)


def kernel_shell() -> Any:
    """IPython's shell if this is a notebook's kernel, and otherwise None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def _show(plain: str, card: str, **fields: Any) -> None:
    show(plain, "text/html", lambda: str(getattr(_cards(), card)(**fields)))


def show(plain: str, mime: str, render: Callable[[], str]) -> None:
    if kernel_shell():
        from IPython.display import display

        display({"text/plain": plain, mime: render()}, raw=True)
    else:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # a Windows pipe's lacks most symbols
        print(plain.encode(encoding, "replace").decode(encoding))


@cache
def _cards() -> Any:
    from course_utils.templating import environment

    return environment(__package__).get_template("cards.html").module
