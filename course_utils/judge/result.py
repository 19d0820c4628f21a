"""What one exercise earned, and why. Every card, page and export renders this one record."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["passed", "failed", "not_attempted", "blocked", "answered"]  # the last: only grading can tell


@dataclass(frozen=True)
class Line:
    """A line of the learner's own that is at fault."""

    number: int  # from 1, within the answer's cell
    text: str
    advice: str  # what to look at there


@dataclass(frozen=True)
class Result:
    name: str
    state: State
    score: float
    max_score: float
    mistake: str | None = None  # the name of a recognised mistake
    right: str = ""  # what is right
    wrong: str = ""  # what is wrong, and on which public input
    advice: str = ""  # why, without giving the answer away
    retry: str = ""  # a call that repeats the failure
    behaviour: str = ""  # equal for two wrong answers that behave alike
    held: str = ""  # if points were lost to a limit of ours: its cause, in the same words for everyone
    evidence: str = field(default="", repr=False)  # the hidden case that failed, for the marking page alone
    lines: list[Line] = field(default_factory=list)  # found when the result is shown, never in grading

    @property
    def is_done(self) -> bool:
        """Whether there is nothing more that a learner's own checks could ask for."""
        return self.state in ("passed", "answered")

    @property
    def headline(self) -> str:
        if self.state == "answered":
            return f"{self.name}: answered ({self.max_score:g} {self._points})"
        if self.state == "not_attempted":
            return f"{self.name}: not attempted yet ({self.max_score:g} {self._points})"
        if self.state == "blocked":
            return f"{self.name}: waiting for an earlier exercise ({self.max_score:g} {self._points})"
        return f"{self.name}: {self.score:g} of {self.max_score:g} {self._points}"

    @property
    def _points(self) -> str:
        return "point" if self.max_score == 1 else "points"

    @property
    def message(self) -> str:
        """The whole verdict as plain text."""
        lines = [
            self.right and f"ok     {self.right}",
            self.wrong and f"wrong  {self.wrong}",
            self.mistake and f"mistake: {self.mistake}",
            self.advice,
            *(f"line {line.number}: {line.text}\n    {line.advice}" for line in self.lines),
            self.retry and f"Try it: {self.retry}    More help: hint({self.name})",
        ]
        return "\n  ".join([self.headline, *filter(None, lines)])
