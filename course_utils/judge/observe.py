"""The judge's side of one case: make the call, or let the probe make its calls, and trust no reply."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from course_utils.judge.compare import show
from course_utils.judge.invoke import Plain
from course_utils.judge.suite import Case, Checks, Outcome
from course_utils.judge.wire import Expr, decode, encode, overwrite

Call = Callable[[Plain], Plain]  # a request to a reply, as `invoke` has them

_FAILURES = ("raised", "unfinished", "missing", "stopped")


class _Failed(BaseException):
    """Carries a failed call out through a probe, whatever the probe catches."""

    def __init__(self, outcome: Outcome):
        self.outcome = outcome


def observe(checks: Checks, case: Case, call: Call) -> Outcome:
    outcome = _probe(checks, case, call) if checks.probe else _read(call(case.request))[0]
    return replace(outcome, changed=()) if checks.in_place else outcome


def first_call(checks: Checks, case: Case) -> list[Any]:
    """The positional arguments that the function is first called with for `case`."""
    requests = []

    def note(request: Plain) -> Plain:
        requests.append(request)
        return {"kind": "stopped", "error": ""}

    observe(checks, case, note)
    return list(decode(requests[0]["args"]))


def _read(reply: Plain) -> tuple[Outcome, dict[Any, Any]]:
    """The outcome that `reply` describes, and the new values of the arguments that were changed."""
    try:
        if reply["kind"] in _FAILURES:
            error, where = str(reply["error"])[:400], str(reply.get("where", ""))[:200]
            return Outcome(reply["kind"], error=error, where=where), {}
        value = decode(reply["value"])
        changes = {key: decode(after) for key, after in reply["changed"]}
    except Exception:
        return Outcome("stopped", error="it sent the grader something that is not a result"), {}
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
            outcome = Outcome("returned", decode(encode(_compiled(checks.probe)(function, *case.args))))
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
