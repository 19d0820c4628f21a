"""What an exercise that works would be the better for."""

from collections.abc import Iterator

from course_utils.authoring.build import Builder
from course_utils.judge.observe import request_for
from course_utils.judge.suite import LABELS, Checks
from course_utils.judge.wire import decode, is_table
from course_utils.judge.words import listed


def suggestions(make: Builder, public: Checks, hidden: Checks) -> Iterator[str]:
    exercise, solution = make.exercise, make.lesson.solution(public.name)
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
    if public.labels == "same" and LABELS in parts:
        with make.lesson.running():  # the checks hold them in lower case
            _, written = decode(make.solution(request_for(hidden, hidden.cases[0]))["drawn"])
        labels = dict.fromkeys(written.values())
        yield f'the text must give these labels, or else say `labels="any"`: {", ".join(map(repr, labels))}'
    if "round(" in solution and public.rtol > 1e-7:
        yield "it rounds, but an unrounded answer may be within the tolerance: say `rtol=1e-9`"
    if "print(" in solution and not public.prints and not public.is_sealed:
        yield "what it prints is not judged: if that is part of the question, say `prints=True`"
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
