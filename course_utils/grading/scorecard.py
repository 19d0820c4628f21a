"""What the grader found in one attempt."""

from dataclasses import dataclass, field
from typing import Any, Literal

from course_utils.judge.result import Result

RESULT = "result.json"  # a copy of the card, in autograded/

Status = Literal[
    "graded",
    "no_notebook",  # nothing that was handed in is a notebook
    "unreadable",  # the notebook is empty, cut off or not one
    "wrong_notebook",  # it belongs to another lesson, or to none
    "too_large",  # past a stated limit
    "grader_error",  # our failure, not the student's; the next run tries again
    "not_graded",  # handed in, or changed, since the last run
]


@dataclass
class Scorecard:
    """Automatic results only, and nothing hidden. Each way of scoring fills in its own questions."""

    student: str
    lesson: str
    status: Status
    max_score: float  # of the questions that are scored automatically
    exercises: dict[str, Result] = field(default_factory=dict)  # those questions, by name
    unmarked: list[str] = field(default_factory=list)  # questions that need a person's mark
    absent: list[str] = field(default_factory=list)  # questions of which the notebook has no trace
    # Files that were passed over, each with the questions that it may answer differently.
    rivals: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was repaired or chosen, or why there is no score
    flags: list[str] = field(default_factory=list)  # for the instructor alone
    answers: dict[str, str] = field(default_factory=dict)  # by answer cell; "" if left untouched
    besides: dict[str, str] = field(default_factory=dict)  # a digest of whatever else is part of an answer
    work: str = ""  # digest of the files that were graded
    checks: str = ""  # digest of the lesson and the settings that they were graded with
    engine: str = ""  # digest of the grader's own code
    files: dict[str, bytes] = field(default_factory=dict, compare=False)  # for autograded/; never stored

    @property
    def score(self) -> float | None:
        if self.status != "graded":
            return None
        return round(sum(result.score for result in self.exercises.values()), 6)

    @property
    def all_passed(self) -> bool:
        return self.status == "graded" and all(r.is_done for r in self.exercises.values())

    def summary(self) -> dict[str, Any]:
        """The public JSON form."""
        return {
            "student": self.student,
            "lesson": self.lesson,
            "status": self.status,
            "score": self.score,
            "max_score": self.max_score,
            "notes": list(self.notes),
            "flags": list(self.flags),
            "exercises": {
                name: {key: getattr(r, key) for key in ("state", "score", "max_score", "mistake", "message")}
                | {"lines": [line.number for line in r.lines]}
                for name, r in self.exercises.items()
            },
        }
