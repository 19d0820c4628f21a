"""What each question is worth to one student now: from the scorecard, their marks and the rulings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from course_utils.grading.scorecard import Scorecard
from course_utils.notebook.questions import Question
from course_utils.record.doubts import Doubt
from course_utils.record.facts import Comment, Mark, Ruling, ruled


@dataclass(frozen=True)
class Standing:
    question: Question
    automatic: float | None  # what it earns with no mark; None if it needs one
    mark: Mark | None = None  # the one that counts
    doubt: Doubt | None = None
    doubted: Mark | None = None  # the mark that `doubt` is about
    is_excused: bool = False  # then `automatic` is the student's share of the other questions' points

    @property
    def max_score(self) -> float:
        return self.question.points

    @property
    def is_adjusted(self) -> bool:
        return self.mark is not None and (self.mark.score is not None or bool(self.mark.extra))

    @property
    def score(self) -> float | None:
        """With any override and extra credit; None until it has a mark."""
        mark = self.mark
        score = self.automatic if mark is None or mark.score is None else mark.score
        return None if score is None else round(score + (mark and mark.extra or 0), 6)


def is_on(fact: Mark | Comment, card: Scorecard, answer: str) -> bool:
    """The same files hold the same answer, even if a later grader reads it out of them differently."""
    return fact.answer == answer or fact.work == card.work


def standing_of(
    question: Question, card: Scorecard, answer: str, marks: Sequence[Mark], rulings: Sequence[Ruling]
) -> Standing:
    """`marks` are all that this student has had for this question, the latest last."""
    standing = _before_marks(question, card, rulings)
    own = [mark for mark in marks if is_on(mark, card, answer)]
    mark = next((mark for mark in reversed(own) if mark.points == question.points), None)
    if mark and (mark.score or 0) <= question.points:
        if mark.score is None:
            return replace(standing, mark=mark)
        return replace(standing, mark=mark, doubt=None, is_excused=False)
    if not question.points:  # no decision could change the score
        return Standing(question, 0.0)
    if own:
        doubted = mark or own[-1]
        if doubted.score is None and not doubted.extra:
            return standing
        detail = f"out of {doubted.points:g}, and is now worth {question.points:g}"
        doubt = Doubt("points", question.id, f"above its {question.points:g} points" if mark else detail)
        return replace(standing, doubt=doubt, doubted=doubted)
    earlier = [mark for mark in {mark.answer: mark for mark in marks}.values() if _still_speaks(mark)]
    if not earlier:
        return standing
    doubted = max(earlier, key=marks.index)
    is_so_far = not doubted.work and doubted.points == question.points  # it may be for this very answer
    doubt = Doubt("changed", question.id)
    return replace(standing, mark=doubted if is_so_far else None, doubt=doubt, doubted=doubted)


def _still_speaks(mark: Mark) -> bool:
    """Extra credit stays with its answer, and raises no doubt on the next; unless its answer is unknown."""
    return mark.score is not None or (bool(mark.extra) and not mark.work)


def _before_marks(question: Question, card: Scorecard, rulings: Sequence[Ruling]) -> Standing:
    result = card.exercises.get(question.name) if question.is_automatic else None
    score = min(result.score, question.points) if result else 0.0
    if question.id in card.absent:
        doubt, decision = Doubt("absent", question.id), ruled(rulings, "absent", question.id)
    elif result and result.held and score < question.points:
        doubt = Doubt("held", question.id, result.held)
        decision = ruled(rulings, "held", result.held, f"{question.id}: {result.held}")
    elif question.id in card.unmarked:
        return Standing(question, None, doubt=Doubt("unmarked", question.id))
    else:
        return Standing(question, score)
    if not decision:
        return Standing(question, score, doubt=doubt)
    return Standing(
        question, question.points if decision == "full" else score, is_excused=decision == "excuse"
    )


def with_excuses(standings: dict[str, Standing]) -> dict[str, Standing]:
    """An excused question earns the share that the others do, so every student's maximum stays the same."""
    others = [one for one in standings.values() if not one.is_excused]
    if len(others) == len(standings):
        return standings
    possible = sum(one.max_score for one in others)
    share = min(1.0, sum(one.score or 0 for one in others) / possible) if possible else 1.0
    return {
        key: replace(one, automatic=round(share * one.max_score, 2)) if one.is_excused else one
        for key, one in standings.items()
    }
