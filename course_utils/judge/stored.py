"""checks.json. Format 2 added all that is not a function of numbers, so format 1 is read as it stands."""

import json
from base64 import b64decode, b64encode
from dataclasses import MISSING, asdict, fields
from typing import Any

from course_utils.errors import CourseError
from course_utils.judge.case import Case
from course_utils.judge.choices import Menu, Option
from course_utils.judge.suite import CHECKS, Checks, Mistake, Outcome, Suite
from course_utils.judge.wire import decode, encode

FORMAT = 2


def dump_suite(suite: Suite) -> str:
    """JSON with one exercise a line."""
    menus = {name: asdict(menu) for name, menu in suite.menus.items()}
    head = json.dumps({"format": FORMAT, "lesson": suite.lesson, "given": suite.given, "menus": menus})
    lines = ",\n".join(
        json.dumps(_dump_checks(c), separators=(",", ":"), default=lambda data: b64encode(data).decode())
        for c in suite.exercises.values()
    )
    return f'{head[:-1]}, "exercises": [\n{lines}\n]}}\n'


def _dump_checks(checks: Checks) -> dict[str, Any]:
    def dump(o: Outcome | None) -> Any:
        # Never `where`: it quotes a line of the solution.
        return o and [o.kind, encode(o.value), o.error, o.changed, o.silent, o.idle]

    values = [(field, getattr(checks, field.name)) for field in fields(checks)]
    return {
        **{f.name: value for f, value in values if f.default is MISSING or value != f.default},
        **({"menu": asdict(checks.menu)} if checks.menu else {}),
        "cases": [vars(case) for case in checks.cases],
        "expected": [dump(outcome) for outcome in checks.expected],
        "mistakes": [[m.name, m.message, list(map(dump, m.outcomes)), m.credit] for m in checks.mistakes],
    }


def load_suite(text: str | bytes) -> Suite:
    try:
        stored = json.loads(text, object_hook=_with_bytes)
        if stored["format"] > FORMAT:
            raise CourseError(f"{CHECKS} comes from a newer release of the course. Upgrade to use it.")
        exercises = {checks["name"]: _load_checks(checks) for checks in stored["exercises"]}
        menus = {name: _load_menu(menu) for name, menu in stored.get("menus", {}).items()}
        return Suite(stored["lesson"], exercises, [(source, demo) for source, demo in stored["given"]], menus)
    except (ValueError, KeyError, TypeError):
        raise CourseError(f"{CHECKS} is damaged. Get a fresh copy of it; `course lab` makes one.") from None
    except ModuleNotFoundError as error:
        raise CourseError(f"This lesson's checks need {error.name}: `pip install {error.name}`.") from None


def _with_bytes(plain: dict[str, Any]) -> dict[str, Any]:
    """An argument that a call left alone is then equal to its request, which is quick to see."""
    match plain:
        case {"array": [str(dtype), list(shape), str(data)]} if len(plain) == 1:
            return {"array": [dtype, shape, b64decode(data)]}
    return plain


def _load_menu(stored: dict[str, Any]) -> Menu:
    stored["options"] = tuple(Option(**option) for option in stored["options"])
    return Menu(**stored)


def _load_checks(stored: dict[str, Any]) -> Checks:
    def load(plain: Any) -> Any:
        return plain and Outcome(plain[0], decode(plain[1]), plain[2], "", tuple(plain[3]), *plain[4:])

    def load_case(plain: dict[str, Any]) -> Case:
        case = Case()
        vars(case).update(plain)
        return case

    stored = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
    stored["cases"] = tuple(map(load_case, stored["cases"]))
    stored["expected"] = tuple(map(load, stored["expected"]))
    stored["mistakes"] = tuple(
        Mistake(name, text, tuple(map(load, seen)), *credit)
        for name, text, seen, *credit in stored["mistakes"]
    )
    stored["menu"] = _load_menu(stored["menu"]) if "menu" in stored else None
    return Checks(**stored)
