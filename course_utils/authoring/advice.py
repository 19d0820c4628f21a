"""What an exercise that works would be the better for."""

from collections.abc import Iterator

from course_utils.authoring.declare import Exercise
from course_utils.judge.suite import LABELS, RESULT, Checks
from course_utils.judge.wire import is_table
from course_utils.judge.words import listed


def suggestions(exercise: Exercise, solution: str, public: Checks, hidden: Checks) -> Iterator[str]:
    if public.menu:
        return
    if not public.is_sealed and [c.request for c in public.cases] == [c.request for c in hidden.cases]:
        yield (
            "every case is public, so an answer could look its results up: draw them with "
            "`cases=lambda rng: [...]`, or give some `hidden=True`"
        )
    parts = hidden.expected_parts[0]
    if exercise.ordered is None and any(is_table(part) and len(part) > 1 for part in parts.values()):
        yield "row order counts: state it in the text and say `ordered=True`, or else say `ordered=False`"
    if public.labels == "same" and (labels := dict.fromkeys(parts.get(LABELS, {}).values())):
        yield f'the text must give these labels, or else say `labels="any"`: {", ".join(map(repr, labels))}'
    if "round(" in solution and public.rtol > 1e-7:
        yield "it rounds, but an unrounded answer may be within the tolerance: say `rtol=1e-9`"
    is_silent = all(one.keys() == {RESULT} and one[RESULT] is None for one in hidden.expected_parts)
    if is_silent and not public.in_place:
        yield "it returns nothing, so nothing is judged: say `prints=True` or `plots=True`, or use `Calls`"
    lacking = []
    if not 2 <= len(exercise.hints) <= 3:
        lacking.append("two or three hints")
    if not exercise.wrong_answers:
        lacking.append("a mistake that you expect (so that it is named)")
    others = {(answer.source, answer.edits) for answer in exercise.right_answers}
    if len(others) < (1 if public.is_sealed else 3):
        wanted = "another right answer" if public.is_sealed else "three other right answers"
        lacking.append(f"{wanted} (to prove that other ways pass)")
    if lacking:
        yield f"give {listed(lacking)}"
