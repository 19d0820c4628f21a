"""The judge's side of one case: make the call, or let the probe make its calls, and trust no reply."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from course_utils.judge.calls import read_steps
from course_utils.judge.case import Case
from course_utils.judge.invoke import Plain
from course_utils.judge.printing import as_seen
from course_utils.judge.suite import LABELS, PLOTTED, PRINTED, RESULT, Checks, Outcome
from course_utils.judge.wire import Expr, Facts, Raised, decode, encode, overwrite
from course_utils.judge.words import show

Call = Callable[[Plain], Plain]  # a request to a reply, as `invoke` has them

_FAILURES = ("raised", "unfinished", "missing", "stopped")
_NONSENSE = Outcome("stopped", error="it sent the grader something that is not a result")


class _Failed(BaseException):
    """Carries a failed call out through a probe, whatever the probe catches."""

    def __init__(self, outcome: Outcome):
        self.outcome = outcome


def observe(checks: Checks, case: Case, call: Call) -> Outcome:
    if checks.probe:
        outcome = _probe(checks, case, call)
    else:
        reply = call(request_for(checks, case))
        try:
            outcome = _seen(checks, case, reply)
        except (ValueError, TypeError, LookupError, AttributeError):
            outcome = _NONSENSE
    return replace(outcome, changed=()) if checks.in_place else outcome


def request_for(checks: Checks, case: Case) -> Plain:
    """It says what to watch, and nothing of what should happen."""
    request = dict(case.request)
    if case.steps:
        request["name"] = checks.name
    if checks.is_sealed:
        request["read"] = True
    if checks.prints:
        request["prints"] = True
    if checks.plots:
        request["plots"] = checks.ordered
    return request


def _seen(checks: Checks, case: Case, reply: Plain) -> Outcome:
    outcome, changes = _read(reply)
    if outcome.kind in ("raised", "unfinished") and case.raises in reply.get("types", ()):
        return Outcome("returned", Raised(case.raises))
    if outcome.kind != "returned":
        return outcome
    if isinstance(outcome.value, Raised):  # only the judge may say so
        return _NONSENSE
    if checks.judges_arguments:
        return replace(outcome, value=_left_in(checks, case, changes), silent=not outcome.changed)
    if not checks.has_named_parts:
        return outcome
    if case.steps:
        errors = dict(reply["errors"])
        if isinstance(facts := read_steps(case, outcome.value, errors), int):
            kind = "unfinished" if errors[facts]["kind"] == "unfinished" else "raised"
            return replace(_read({**errors[facts], "kind": kind})[0], value=facts)
        parts: dict[str, Any] = {case.part: facts}
    else:
        parts = checks.outputs_of(outcome.value) or {RESULT: outcome.value}
    shown: dict[str, Any] = {PRINTED: as_seen(reply["printed"])} if checks.prints else {}
    if checks.plots:
        plotted, labels = map(Facts, decode(reply["drawn"]))
        shown |= {PLOTTED: plotted, LABELS: Facts({k: _wording(checks, v) for k, v in labels.items()})}
    if case.steps:  # a sequence is right or wrong as a whole
        parts[case.part] |= shown
        return replace(outcome, value=parts)
    return replace(outcome, value=shown | parts)


def _left_in(checks: Checks, case: Case, changes: dict[Any, Any]) -> Facts:
    names: dict[Any, str] = dict(enumerate(checks.parameters)) | {name: name for name in case.kwargs}
    sent: dict[Any, Any] = dict(enumerate(case.args)) | case.kwargs
    return Facts(
        (f"after the call, {names.get(key) or f'argument {key + 1}'}", changes.get(key, value))
        for key, value in sent.items()
        if not isinstance(value, Expr)
    )


def _wording(checks: Checks, label: str) -> str:
    return " ".join(label.casefold().split()) if checks.labels == "same" else "some words"


def first_call(checks: Checks, case: Case) -> tuple[list[Any], dict[str, Any]]:
    """The arguments that the function is first called with for `case`."""
    requests = []

    def note(request: Plain) -> Plain:
        requests.append(request)
        return {"kind": "stopped", "error": ""}

    observe(checks, case, note)
    return decode(requests[0]["args"]), {name: decode(plain) for name, plain in requests[0]["kwargs"].items()}


def _read(reply: Plain) -> tuple[Outcome, dict[Any, Any]]:
    """The outcome that `reply` describes, and the new values of the arguments that were changed."""
    try:
        if reply["kind"] in _FAILURES:
            error, where = str(reply["error"])[:400], str(reply.get("where", ""))[:200]
            return Outcome(reply["kind"], error=error, where=where), {}
        value = decode(reply["value"])
        changes = {key: decode(after) for key, after in reply["changed"]}
    except Exception:
        return _NONSENSE, {}
    data = [key for key, after in changes.items() if not isinstance(after, np.random.Generator)]
    changed = tuple(key if type(key) is int else -1 for key in data)
    return Outcome("returned", value, changed=changed, silent=value is None), changes


def _probe(checks: Checks, case: Case, call: Call) -> Outcome:
    seen: list[Outcome] = []
    trouble: list[Exception] = []

    def function(*args: Any, **kwargs: Any) -> Any:
        request = {
            "args": [encode(arg) for arg in args],
            "kwargs": {key: encode(arg) for key, arg in kwargs.items()},
            "given": case.request["given"],
        }
        try:
            outcome, changes = _read(call(request))
        except Exception as error:
            trouble.append(error)
            raise
        if outcome.kind != "returned":
            raise _Failed(outcome)
        seen.append(outcome)
        for key, after in changes.items():
            overwrite(args[key] if type(key) is int else kwargs[key], after)
        return outcome.value

    try:
        with np.errstate(all="ignore"):
            facts = _compiled(checks.probe)(function, *case.args, **case.kwargs)
            outcome = Outcome("returned", decode(encode(facts)))
    except _Failed as failure:
        return failure.outcome
    except Exception as error:
        returned = f"{show(seen[-1].value)}, which the check could not use" if seen else "nothing"
        outcome = Outcome("unusable", error=f"{returned} ({type(error).__name__}: {error})"[:400])
    if trouble:  # the grader's own failure must not pass for the student's
        raise trouble[0]
    changed = tuple(sorted({index for one in seen for index in one.changed}))
    return replace(outcome, changed=changed, silent=bool(seen) and all(one.silent for one in seen))


@lru_cache(maxsize=64)
def _compiled(source: str) -> Callable[..., dict[str, Any]]:
    namespace: dict[str, Any] = {"np": np, "Expr": Expr}
    exec(f"from __future__ import annotations\n{source}", namespace)
    return namespace["probe"]
