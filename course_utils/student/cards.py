"""Showing results, hints and notes: as cards in a notebook, and as plain text anywhere else."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from course_utils.judge.result import Result


def show_result(result: Result) -> None:
    _show(result.message, "result", result=result)


def show_hint(name: str, text: str, number: int, count: int) -> None:
    title = f"Hint {number} of {count} for {name}"
    more = "Run this again for the next hint." if number < count else ""
    _show(f"{title}: {text} {more}".strip(), "hint", title=title, text=text, more=more)


def show_note(text: str) -> None:
    _show(text, "note", text=text)


def _show(plain: str, card: str, **fields: Any) -> None:
    show(plain, "text/html", lambda: str(getattr(_cards(), card)(**fields)))


def show(plain: str, mime: str, render: Callable[[], str]) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        from IPython.display import display

        display({"text/plain": plain, mime: render()}, raw=True)
    else:
        print(plain)


@cache
def _cards() -> Any:
    from course_utils.templating import environment

    return environment(__package__).get_template("cards.html").module
