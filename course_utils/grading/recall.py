"""Judging without doing the same sums twice: most right answers, and many wrong ones, reply just alike.

Every student's function is still called on every case. Only the verdict on replies already seen is reused.
"""

from hashlib import sha256
from itertools import count

from course_utils.judge.invoke import Plain
from course_utils.judge.observe import Call
from course_utils.judge.suite import Checks
from course_utils.judge.verdict import Verdict, judge
from course_utils.sandbox.channel import pack

_ROOM = 8 * 2**20  # bytes of calls and replies, after which nothing more is remembered


class Recall:
    def __init__(self) -> None:
        self._next: dict[bytes, Plain | Verdict] = {}  # by the replies so far: what the judge does next
        self._room = _ROOM

    def judge(self, checks: Checks, call: Call) -> Verdict:
        """`judge(checks, call)`."""
        keys = [b"%d" % id(checks)]  # a remembered verdict keeps its checks, and so that id, alive
        calls: list[tuple[Plain, Plain]] = []

        def ask(request: Plain) -> None:
            calls.append((request, call(request)))
            keys.append(sha256(keys[-1] + pack(calls[-1])).digest())

        while isinstance(known := self._next.get(keys[-1]), dict):
            ask(known)
        if known:
            return known
        position = count()

        def resume(request: Plain) -> Plain:
            """The judge is given the replies in hand, unless a probe, by chance, asks otherwise."""
            at = next(position)
            if at == len(calls) or pack(calls[at][0]) != pack(request):
                del calls[at:], keys[at + 1 :]
                ask(request)
            return calls[at][1]

        verdict = judge(checks, resume)
        if (size := len(pack(calls)) + 1000) <= self._room:
            self._room -= size
            del calls[next(position) :]
            self._next.update(zip(keys, [*(request for request, _ in calls), verdict], strict=False))
        return verdict
