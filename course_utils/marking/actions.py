"""What the page can ask for. Each may arrive twice, since a lost reply looks like a lost request."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from msgspec import Meta, Struct

from course_utils.errors import CourseError
from course_utils.marking.appraisals import Appraisal, Clash, Refusal, appraisal_of, facts_for, version_of
from course_utils.marking.desk import Desk
from course_utils.marking.rubric_file import checked
from course_utils.record.facts import Item, Mark, Ruling
from course_utils.record.rubrics import Rubric
from course_utils.record.settle import give_times, settle

DECISIONS = {
    "changed": {"keep": "Keep the earlier mark", "drop": "Drop the earlier mark"},
    "points": {"keep": "Keep the score", "scale": "Scale it to the new points"},
    "absent": {"count": "Count it as 0", "excuse": "Excuse it"},
    "held": {"count": "Count the score so far", "excuse": "Excuse it", "full": "Give full marks"},
    "file": {"count": "Count the file that was graded"},
    "attempt": {"count": "Count this attempt"},
}


@dataclass(frozen=True)
class Target:
    who: str  # an alias
    version: str
    before: Appraisal
    after: Appraisal


class _Action(Struct, tag=True):
    marker: Annotated[str, Meta(max_length=200)]

    def apply(self, desk: Desk) -> dict[str, Clash]:
        """Returns those for whom it was not done, by alias."""
        raise NotImplementedError


class Give(_Action):
    question: str
    targets: list[Target]

    def apply(self, desk: Desk) -> dict[str, Clash]:
        clashes: dict[str, Clash] = {}
        with desk.open(desk.students([target.who for target in self.targets])) as ledger:
            question, facts = desk.question(self.question), list[object]()
            rubric, grades = (
                desk.rubric(ledger, question),
                {desk.alias(g.student): g for g in ledger.grades()},
            )
            for target in self.targets:
                if not (grade := grades.get(target.who)) or version_of(grade, question) != target.version:
                    clashes[target.who] = Clash()
                elif (
                    new := facts_for(grade, question, rubric, target.before, target.after, self.marker)
                ) is None:
                    standing = grade.standings[question.id]
                    marker = standing.mark.marker if standing.mark else ""
                    clashes[target.who] = Clash(appraisal_of(grade, question), standing.score, marker)
                else:
                    facts += new
            if any(getattr(fact, "items", ()) for fact in facts) and not ledger.rubric(question.id).points:
                facts.append(rubric)  # from now on, the marks do not rest on a file
            ledger.add(facts)
        return clashes


class EditItem(_Action):
    """One item at a time, so that two markers who edit different items keep both changes."""

    question: str
    before: Item | None
    after: Item | None
    position: int
    from_full: bool

    def apply(self, desk: Desk) -> dict[str, Clash]:
        if not (item := self.before or self.after):
            raise Refusal("No item was named.")
        with desk.open(_users(desk, self.question, item.id)) as ledger:
            rubric = desk.rubric(ledger, desk.question(self.question))
            if (now := next((one for one in rubric.items if one.id == item.id), None)) == self.after:
                return {}
            if now != self.before:
                raise Refusal("Somebody else has just changed this item of the rubric.")
            items = [one for one in rubric.items if one is not now]
            if self.after:
                items.insert(self.position, self.after)
            from_full = rubric.from_full if rubric.items else self.from_full
            ledger.add([checked(Rubric(self.question, rubric.points, tuple(items), from_full, self.marker))])
        return {}


class CountFrom(_Action):
    question: str
    from_full: bool

    def apply(self, desk: Desk) -> dict[str, Clash]:
        with desk.open(_users(desk, self.question)) as ledger:
            rubric = desk.rubric(ledger, desk.question(self.question))
            ledger.add(
                [replace(rubric, question=self.question, from_full=self.from_full, marker=self.marker)]
            )
        return {}


def _users(desk: Desk, question: str, item: str = "") -> list[str]:
    """Those whose scores follow this item, or any item."""
    with desk.open(()) as ledger:
        marks = replace(ledger.store, students=None).read(Mark)
    theirs = (mark for mark in marks if desk.assignment.key_now(mark.question) == question)
    return sorted({mark.student for mark in theirs if any(item in ("", one.id) for one in mark.items)})


class Settle(_Action):
    kind: Literal["changed", "points", "absent", "held", "attempt", "file"]
    decision: str
    about: str  # a question, or what held the score
    versions: dict[str, str]  # by alias, the work that was seen

    def apply(self, desk: Desk) -> dict[str, Clash]:
        is_undo = not self.decision and self.kind in ("absent", "held")
        if not is_undo and self.decision not in DECISIONS[self.kind]:
            raise Refusal(f"{self.decision!r} does not settle that.")
        with desk.open(desk.students(self.versions)) as ledger:
            same = [g for g in ledger.grades() if self.versions[desk.alias(g.student)] == g.card.work[:12]]
            students = {grade.student for grade in same}
            if self.kind in ("absent", "held") and is_undo:
                ledger.add(Ruling(self.kind, self.about, "", student) for student in students)
            elif students:
                settle(ledger, self.kind, self.decision, self.about, students, self.marker)
        return dict.fromkeys(self.versions.keys() - set(map(desk.alias, students)), Clash())


class GiveTime(_Action):
    who: str
    time: str

    def apply(self, desk: Desk) -> dict[str, Clash]:
        with desk.open(students := desk.students([self.who])) as ledger:
            try:
                give_times(ledger, dict.fromkeys(students, self.time))
            except CourseError as error:
                raise Refusal(str(error).replace(f" for {students[0]},", ",", 1)) from None
        return {}


Action = Give | EditItem | CountFrom | Settle | GiveTime
