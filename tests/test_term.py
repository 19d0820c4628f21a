"""Random terms, against a small model that knows only what really happened.

After every step, each final score is the model's, or is withheld for a reason that the model can confirm.
COURSE_TERM_STEPS=14000 plays a longer run. It is an upper bound, as Hypothesis ends some terms early.
"""

import copy
import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import hypothesis as h
import pytest
from courses import open_gradebook
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from nbgrader.api import MissingEntry
from sqlalchemy import Engine, event
from terms import (
    HW,
    RIGHT,
    blackboard,
    download,
    grades,
    notebook,
    regrade,
    small_course,
    type_in,
    write_source,
)

from course_utils.classroom import run
from course_utils.grading.grader import Grader
from course_utils.grading.work import Work
from course_utils.record.assignment import Assignment
from course_utils.record.imports import list_imports, undo_import
from course_utils.record.ledger import open_ledger
from course_utils.record.policy import edit_policy
from course_utils.record.settle import settle

STEPS, STEPS_A_TERM = int(os.environ.get("COURSE_TERM_STEPS", 240)), 40
SQUARES = "def double(x):\n    return x * x"  # passes only the weaker test
BY_LMS, BY_FOLDER = ["s001", "s002"], "s003"


@dataclass(frozen=True)
class HandedIn:
    order: int  # later attempts have larger ones
    code: str
    why: str
    has_more: bool  # whether their copy has the question that was added

    @property
    def day(self):
        return min(self.order, 28)

    def file(self):
        work = notebook(self.code, self.why, more="YOUR ANSWER HERE" if self.has_more else None)
        return json.dumps(work | {"metadata": {"saved": self.order}})

    def name(self, student):
        return blackboard(student, self.day).replace("10-00-00", f"10-{self.order:02d}-00")


@dataclass
class Facts:
    """What the gradebook should know, and so what is lost when it alone is put back."""

    imports: list = field(default_factory=list)  # each is {student: HandedIn}; None once it is taken back
    loose: dict = field(default_factory=dict)  # by student: work that came by no import that is known
    marks: list = field(default_factory=list)  # (student, answer, points, score)
    absent: str = ""

    def current(self, student):
        known = [one[student] for one in self.imports if one and student in one]
        return max([*known, *self.loose.get(student, [])], key=lambda one: one.order, default=None)


@dataclass
class Model:
    facts: Facts = field(default_factory=Facts)
    points: int = 2
    is_strict: bool = False
    has_more: bool = False
    due: int | None = None
    is_graded: bool = True  # nothing has happened since the last whole run
    is_restored: bool = False

    def mark(self, student, work):
        fitting = [m for m in self.facts.marks if m[:3] == (student, work.why, self.points)]
        return fitting[-1][3] if fitting else None

    def reasons(self, student, work):
        reasons = set() if self.is_graded else {"not_graded", "regrade"}
        if self.points and self.mark(student, work) is None:
            earlier = {answer for who, answer, _, _ in self.facts.marks if who == student}
            reasons.add("points" if work.why in earlier else "changed" if earlier else "unmarked")
        if self.has_more and not work.has_more and not self.facts.absent:
            reasons.add("absent")
        if self.due and student in BY_LMS and work in self.facts.loose.get(student, []):
            reasons.add("time")
        return reasons

    def final(self, student, work):
        score = 20 * (work.code == RIGHT or not self.is_strict) + (self.mark(student, work) or 0)
        if self.has_more and not work.has_more and self.facts.absent == "excuse":
            score += round(8 * score / (20 + self.points), 2)
        return score * (1 - min(1, max(0, work.day - self.due) / 10) if self.due else 1)


class Term(RuleBasedStateMachine):
    steps = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.course, self.model, self.clock, self.backup = (
            small_course(self.folder / "course"),
            Model(),
            0,
            None,
        )

    def teardown(self):
        shutil.rmtree(self.folder)

    def _work(self, answers):
        self.clock += 1
        self.model.is_graded = False
        return HandedIn(self.clock, *answers, self.model.has_more)

    def _do(self, action, killed_after):
        """`killed_after` counts the files that it opens or moves, and the statements that it runs."""
        if not killed_after:
            return action()
        for student in (*BY_LMS, BY_FOLDER):
            if work := self.model.facts.current(student):
                ENGINE.card(
                    ENGINE.plan(Assignment(self.course, HW)), Work({"hw.ipynb": work.file().encode()})
                )
        if (child := os.fork()) == 0:
            left = iter(range(killed_after))
            count = lambda *_: next(left, None) is None and os._exit(9)  # noqa: E731
            event.listen(Engine, "after_cursor_execute", count)
            sys.addaudithook(lambda name, _: name in ("os.rename", "os.mkdir", "os.remove") and count())
            try:
                action()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        return None

    answers = st.tuples(st.sampled_from([RIGHT, SQUARES]), st.sampled_from(["One.", "Another."]))
    kills = st.one_of(st.just(0), st.just(0), st.integers(1, 150))

    def _import(self, works, killed_after=0):
        assignment, imports = Assignment(self.course, HW), self.model.facts.imports
        self._do(lambda: download(self.course, {w.name(s): w.file() for s, w in works.items()}), killed_after)
        if len(list_imports(assignment)) > sum(map(bool, imports)):
            imports.append(works)

    @initialize(answers=answers)
    def begin_with_a_marked_class(self, answers):
        self.hand_in_through_the_lms(set(BY_LMS), answers, 0)
        self.mark_what_the_formgrader_shows(1, is_graded_first=True)

    @rule(students=st.sets(st.sampled_from(BY_LMS), min_size=1), answers=answers, killed_after=kills)
    def hand_in_through_the_lms(self, students, answers, killed_after):
        self._import({student: self._work(answers) for student in sorted(students)}, killed_after)

    @precondition(lambda self: any(self.model.facts.imports))
    @rule(data=st.data())
    def grade_an_old_download_again(self, data):
        self._import(data.draw(st.sampled_from([one for one in self.model.facts.imports if one])))

    @precondition(lambda self: any(self.model.facts.imports))
    @rule(data=st.data(), killed_after=kills)
    def take_an_import_back(self, data, killed_after):
        assignment, imports = Assignment(self.course, HW), self.model.facts.imports
        index = data.draw(st.sampled_from([index for index, one in enumerate(imports) if one]))
        self._do(lambda: undo_import(assignment, index + 1), killed_after)
        if len(list_imports(assignment)) < sum(map(bool, imports)):
            imports[index], self.model.is_graded = None, False

    @rule(answers=answers)
    def hand_in_through_the_exchange(self, answers):
        work, folder = self._work(answers), self.course.submitted(BY_FOLDER, HW)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "hw.ipynb").write_text(work.file())
        (folder / "timestamp.txt").write_text(f"2030-01-{work.day:02d} 10:{work.order:02d}:00 UTC")
        self.model.facts.loose[BY_FOLDER] = [work]

    @precondition(lambda self: any(map(self.model.facts.current, (*BY_LMS, BY_FOLDER))))
    @rule(killed_after=kills)
    def grade(self, killed_after):
        self._do(lambda: regrade(self.course), killed_after)
        if not killed_after:
            self.model.is_graded, self.model.is_restored = True, False

    @precondition(lambda self: any(map(self.model.facts.current, (*BY_LMS, BY_FOLDER))))
    @rule(share=st.sampled_from([0, 0.5, 1]), is_graded_first=st.booleans())
    def mark_what_the_formgrader_shows(self, share, is_graded_first):
        if is_graded_first or self.model.is_restored:
            self.grade(0)
        for student in (*BY_LMS, BY_FOLDER):
            with suppress(FileNotFoundError, MissingEntry):
                shown = json.loads((self.course.autograded(student, HW) / "hw.ipynb").read_text())["cells"][4]
                points = shown["metadata"]["nbgrader"]["points"]
                type_in(self.course, student, score=share * points)
                self.model.facts.marks.append((student, shown["source"], points, share * points))

    @rule(
        change=st.sampled_from([{"points": 0}, {"points": 2}, {"points": 10}, "is_strict", "has_more"]),
        then_grade=st.booleans(),
    )
    def change_the_lesson(self, change, then_grade):
        model = self.model
        vars(model).update(change if isinstance(change, dict) else {change: not getattr(model, change)})
        test = "assert double(3) == 6" if model.is_strict else "assert double(2) == 4"
        write_source(self.course, points=model.points, test=test, more="Model." if model.has_more else None)
        model.is_graded = False
        if then_grade and any(map(model.facts.current, (*BY_LMS, BY_FOLDER))):
            self.grade(0)

    @precondition(lambda self: self.model.is_graded)
    @rule(points=st.sampled_from(["keep", "scale"]), absent=st.sampled_from(["count", "excuse"]))
    def settle_for_the_class(self, points, absent):
        model = self.model
        with open_ledger(Assignment(self.course, HW)) as ledger:
            settle(ledger, "points", points)
            settle(ledger, "absent", absent)
        for student in (*BY_LMS, BY_FOLDER):
            reasons = model.reasons(student, work) if (work := model.facts.current(student)) else ()
            if "absent" in reasons:
                model.facts.absent = absent
            if "points" in reasons:
                *_, out_of, score = [m for m in model.facts.marks if m[:2] == (student, work.why)][-1]
                if points == "keep" or out_of:
                    score = min(score, model.points) if points == "keep" else score * model.points / out_of
                    model.facts.marks.append((student, work.why, model.points, score))

    @rule(day=st.sampled_from([2, 6, 30]), through_nbgrader=st.booleans())
    def change_the_deadline(self, day, through_nbgrader):
        due = f"2030-01-{day:02d} 12:00:00"
        if through_nbgrader and self.model.due and not self.model.is_restored:
            with open_ledger(Assignment(self.course, HW)) as ledger:
                ledger.refresh()  # as opening the formgrader does
            with open_gradebook(self.course) as book:
                book.update_or_create_assignment(HW, duedate=f"{due} UTC")
        else:
            edit_policy(self.course, HW, {"due": due, "timezone": "UTC", "percent_per_day": "10"}, {})
        self.model.due = day

    @rule(view=st.sampled_from(["autograded", ".course", "feedback"]))
    def delete_a_view(self, view):
        shutil.rmtree(self.course.root / view, ignore_errors=True)

    @rule()
    def back_up(self):
        shutil.rmtree(self.folder / "backup", ignore_errors=True)
        shutil.copytree(self.course.root, self.folder / "backup")
        self.backup = copy.deepcopy(self.model)

    @precondition(lambda self: self.backup)
    @rule()
    def restore_everything(self):
        shutil.rmtree(self.course.root)
        shutil.copytree(self.folder / "backup", self.course.root)
        self.model = copy.deepcopy(self.backup)

    @precondition(lambda self: self.backup and self.model.is_graded and self.backup.is_graded)
    @rule()
    def restore_only_the_gradebook(self):
        """Not past an undo, which would leave it unclear even to a person what should count."""
        old, now = copy.deepcopy(self.backup.facts), self.model.facts
        if (
            now.imports[: len(old.imports)] != old.imports
            or not (self.folder / "backup/gradebook.db").exists()
        ):
            return
        for student in (*BY_LMS, BY_FOLDER):
            work, known = now.current(student), old.current(student)
            if known and (not work or work.order < known.order):
                return
            if work != known:
                old.loose.setdefault(student, []).append(work)
        self._finish_any_import()
        shutil.copy(self.folder / "backup/gradebook.db", self.course.root)
        self.model = replace(self.model, facts=old, is_graded=False, is_restored=True)

    def _finish_any_import(self):
        with self.course.lock():
            run.follow(Assignment(self.course, HW))

    @invariant()
    def each_final_score_is_right_or_withheld_for_a_true_reason(self):
        Term.steps += 1
        found = grades(self.course)
        assert set(found) == set(filter(self.model.facts.current, (*BY_LMS, BY_FOLDER)))
        for student, grade in found.items():
            work = self.model.facts.current(student)
            reasons = self.model.reasons(student, work)
            given = {doubt.kind for doubt in grade.doubts} | {grade.status} - {"graded"}
            if grade.final_score is None:
                assert given and ("regrade" in given & reasons or given <= reasons), (student, given, reasons)
            else:
                assert reasons <= {"not_graded", "regrade"}, (student, reasons)
                assert grade.final_score == pytest.approx(self.model.final(student, work)), student


class OnceEach:
    """The real grader, asked only once about each answer under each version of the lesson."""

    def __init__(self):
        self.make_plan, self.plans, self.graders, self.cards = run.make_plan, {}, {}, {}
        self.stack = ExitStack()

    def plan(self, assignment, *_):
        checks = assignment.checks
        if checks not in self.plans:
            self.plans[checks] = self.make_plan(assignment)
        return self.plans[checks]

    def card(self, plan, work):
        key = plan.checks, json.dumps(json.loads(work.files["hw.ipynb"])["cells"])
        if plan.checks not in self.graders:
            self.graders[plan.checks] = self.stack.enter_context(Grader(plan))
        if key not in self.cards:
            self.cards[key] = self.graders[plan.checks].grade("", Work({"hw.ipynb": work.files["hw.ipynb"]}))
        return copy.deepcopy(self.cards[key])

    def grade(self, plan, jobs, *_):
        return (replace(self.card(plan, work), student=student, work=work.digest) for student, work in jobs)


ENGINE = OnceEach()


@pytest.mark.slow
def test_random_terms(monkeypatch):
    monkeypatch.setattr(run, "make_plan", ENGINE.plan)
    monkeypatch.setattr(run, "_grade", ENGINE.grade)
    options = {"database": None, "deadline": None, "phases": [h.Phase.generate], "derandomize": True}
    settings = h.settings(
        max_examples=STEPS // STEPS_A_TERM,
        stateful_step_count=STEPS_A_TERM,
        suppress_health_check=list(h.HealthCheck),
        **options,
    )
    with ENGINE.stack:
        run_state_machine_as_test(Term, settings=settings)
    print(f"{Term.steps} steps")
    assert Term.steps > STEPS / 2
