"""Recognising a function that does none of the work, whatever facts its results happen to satisfy."""

from collections.abc import Iterator, Sequence
from typing import Any

from course_utils.judge.compare import as_numbers, difference
from course_utils.judge.invoke import Plain
from course_utils.judge.wire import decode

Place = tuple[Any, ...]  # the indices and keys that lead to one piece of a result


def is_idle(calls: Sequence[tuple[Plain, Plain]]) -> bool:
    """Whether each piece of every reply is one and the same argument, or one and the same filler."""
    if all(request == calls[0][0] for request, _ in calls):  # one input cannot show that it is ignored
        return False
    common: dict[Place, set[str]] | None = None
    for request, reply in calls:
        if reply["kind"] != "returned" or reply["changed"] or reply.get("printed") or "drawn" in reply:
            return False
        if "steps" in request:
            return False
        sent = dict(enumerate(request["args"])) | request["kwargs"]
        found = {}
        for place, origins in _origins(decode(reply["value"]), {k: decode(one) for k, one in sent.items()}):
            if not origins:  # most wrong answers show their work in the very first piece
                return False
            found[place] = origins
        if common is not None and common.keys() != found.keys():
            return False
        common = {place: origins & (common or found)[place] for place, origins in found.items()}
        if not all(common.values()):
            return False
    return True


def _origins(value: Any, arguments: dict[Any, Any], place: Place = ()) -> Iterator[tuple[Place, set[str]]]:
    """Each piece of `value`, with the ways to come by it for nothing."""
    origins = {f"argument {key}" for key, sent in arguments.items() if not difference(value, sent, 0, 0)}
    origins |= _fillers(value, is_whole=not place)
    if origins or not isinstance(value, list | tuple | dict):
        yield place, origins
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _origins(item, arguments, (*place, key))


def _fillers(value: Any, is_whole: bool) -> set[str]:
    """In one part of a result, a number other than 0 or 1 may be right, and the same for every case."""
    if value is None or (isinstance(value, str | list | tuple | dict | set) and not value):
        return {"nothing"}
    array = None if isinstance(value, tuple) else as_numbers(value)
    if array is None:
        return set()
    if array.size == 0:
        return {"nothing"}
    first = float(array.flat[0])
    if (array == first).all() and (array.size > 1 or is_whole or first in (0, 1)):
        return {repr(first)}
    return set()
