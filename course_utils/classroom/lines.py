"""The faulty lines for a class's feedback pages. Each distinct answer is searched once, in the sandbox."""

import hashlib
import io
import tokenize
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from course_utils import locate
from course_utils.classroom.cache import Cache, key_for
from course_utils.grading.functions import BoxedAnswers
from course_utils.grading.holding import Allowance, Witness
from course_utils.grading.locating import WARM_SEARCH, with_lines
from course_utils.grading.plan import Plan
from course_utils.grading.pool import cores
from course_utils.grading.scorecard import Scorecard
from course_utils.judge.result import Line
from course_utils.locate.answer import is_worth_searching
from course_utils.notebook.cells import Cell
from course_utils.notebook.program import Program
from course_utils.record.assignment import Assignment
from course_utils.record.course import Course
from course_utils.record.grades import Grade
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import Launcher
from course_utils.toolkit.progress import progress_bar

Job = tuple[Scorecard, str]  # one of the cards that have the answer, and its exercise


def find_lines(course: Course, lesson: str, grades: list[Grade]) -> str:
    """Fill in the lines of each grade's results, and return a note if some could not be looked for."""
    found = Cache(Assignment(course, lesson), "lines", list[Line])
    wanted = [(_key(*job), job) for grade in grades for job in _jobs(grade.card)]
    cause = found.fill(dict(wanted), _search_all)
    for key, (card, name) in wanted:
        lines = _as_written(found.get(key) or [], card.answers[name])
        card.exercises[name] = replace(card.exercises[name], lines=lines)
    return cause and f"Some pages do not show the lines at fault: {cause}"


def _jobs(card: Scorecard) -> Iterator[Job]:
    for name, result in card.exercises.items():
        if is_worth_searching(result) and card.answers.get(name):
            yield card, name


def _key(card: Scorecard, name: str) -> str:
    return key_for(
        _search_digest(), card.checks, name, _bare(card.answers[name]), card.exercises[name].behaviour
    )


@lru_cache(maxsize=4096)
def _bare(code: str) -> str:
    """Without its comments, so that answers which differ only in those share one search."""
    lines = code.split("\n")
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline) if "#" in code else ():
            if token.type == tokenize.COMMENT:
                lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]].rstrip()
    return "\n".join(lines)


def _as_written(lines: list[Line], code: str) -> list[Line]:
    """With this student's own comments back on them."""
    bare, written = (map(str.strip, text.split("\n")) for text in (_bare(code), code))
    own = dict(zip(bare, written, strict=True))
    return [replace(line, text=own.get(line.text, line.text)) for line in lines]


@cache
def _search_digest() -> str:
    paths = sorted(Path(locate.__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def _search_all(plan: Plan, jobs: dict[str, Job], found: Cache[list[Line]]) -> None:
    """The work is all in the sandboxes, so threads are enough to keep every core busy."""
    waiting, setup = iter(list(jobs.items())), replace(plan.setup, imports=(*plan.setup.imports, WARM_SEARCH))
    count = min(cores(), len(jobs))

    def work() -> None:
        with closing(Launcher(setup)) as launcher, Box(launcher, plan.files, is_shared=True) as solutions:
            for key, job in waiting:
                with Box(launcher, plan.files, place=plan.place) as box:
                    found.put(key, _search(plan, box, solutions, *job))
                bar.update()

    with progress_bar(total=len(jobs), label="Finding lines") as bar, ThreadPoolExecutor(count) as threads:
        try:
            for future in [threads.submit(work) for _ in range(count)]:
                future.result()
        finally:
            list(waiting)  # after an error or an interrupt, each thread ends with the job in hand


def _search(plan: Plan, box: Box, solutions_box: Box, card: Scorecard, name: str) -> list[Line]:
    """The answer is taken as the page shows it. Earlier ones that fail have stand-ins, as in grading."""
    if not plan.suites or name not in plan.suites.public.exercises:  # the lesson has changed since
        return []
    public = plan.suites.public
    earlier = public.earlier(name)
    cells = [Cell("code", _bare(card.answers.get(one, ""))) for one in (*earlier, name)]
    program = Program(cells, list(public.exercises), public.given)
    passed = {one for one, result in card.exercises.items() if result.state == "passed"}
    stand_ins = program.uses(name, [one for one in earlier if one in public.functions and one not in passed])
    solutions = BoxedAnswers(Witness(solutions_box, Allowance()), plan.suites.program)
    answers = BoxedAnswers(Witness(box, Allowance()), program, solutions)
    return with_lines(answers, public.exercises[name], card.exercises[name], stand_ins).lines
