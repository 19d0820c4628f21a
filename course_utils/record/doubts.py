"""Why a score is not final, and the one step that settles it."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["unmarked", "changed", "points", "absent", "held", "regrade", "attempt", "file", "time"]

_WORDS: dict[Kind, tuple[str, str]] = {
    "unmarked": ("not marked yet: {question}", "`course mark {lesson}`"),
    "changed": ("changed since it was marked: {question}", "`course settle {lesson} --changed keep|drop`"),
    "points": ("{question} was marked {detail}", "`course settle {lesson} --points keep|scale`"),
    "absent": (
        "{question} is not in the work: the student left it out, or it was added since",
        "`course settle {lesson} --absent count|excuse`",
    ),
    "held": (
        "points were lost to a limit of the grader's: {detail}",
        "`course settle {lesson} --held count|excuse|full`",
    ),
    "regrade": ("the lesson or its settings have changed since it was graded", "`course grade {lesson}`"),
    "attempt": (
        "submitted/ holds an attempt that a later one had replaced",
        "`course settle {lesson} --earlier-attempt`, or you grade the later download again",
    ),
    "file": (
        "better answers may be in a file that was not graded: {detail}",
        "`course settle {lesson} --chosen-file`, or you grade with only the right notebook in submitted/",
    ),
    "time": (
        "the late penalty is not known: {detail}",
        "`course deadline {lesson}` with `--times FILE`, `--handed-in STUDENT TIME` or `--untimed lms`",
    ),
}
_WHOLE = {
    "regrade": "regrade",
    "attempt": "which attempt counts",
    "file": "which file counts",
    "time": "late penalty",
}


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    question: str = ""  # its id, unless the doubt is on the work as a whole
    detail: str = ""

    @property
    def label(self) -> str:
        """Its name in an export's `pending`."""
        return self.question or _WHOLE[self.kind]

    def describe(self) -> str:
        return _WORDS[self.kind][0].format(question=self.question, detail=self.detail)

    def remedy(self, lesson: str) -> str:
        return _WORDS[self.kind][1].format(lesson=lesson)
