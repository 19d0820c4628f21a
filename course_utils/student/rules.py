"""The rules of an exercise, judged at home on the code that the learner has run."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

from course_utils.judge.rules import Breach, find_breach
from course_utils.judge.suite import Suite


def breach_at_home(suite: Suite, name: str, answer: Any, namespace: dict[str, Any]) -> Breach | None:
    return find_breach(suite, name, _code_run(answer, namespace), _own_file)


def _code_run(answer: Any, namespace: dict[str, Any]) -> list[str]:
    """IPython's history of cells, or else the script, or else the answer alone."""
    if isinstance(history := namespace.get("In"), list):
        return history
    with suppress(OSError, KeyError):
        return [Path(namespace["__file__"]).read_text(encoding="utf-8")]
    with suppress(OSError, TypeError):  # Python keeps no text for some functions
        return [inspect.getsource(answer)]
    return []


def _own_file(module: str) -> str | None:
    path = Path(f"{module.replace('.', '/')}.py")
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None
