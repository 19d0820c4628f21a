"""Deciding which of the files that were handed in is the work, or why none is."""

from dataclasses import dataclass, field

from course_utils.grading.data_files import data_files
from course_utils.grading.overlay import Overlay, overlay
from course_utils.grading.plan import Plan, Template
from course_utils.grading.scorecard import Status
from course_utils.grading.work import EXCHANGE_FILES, Work, is_notebook
from course_utils.notebook.cells import Cell, OversizedNotebook, UnreadableNotebook, read_cells
from course_utils.notebook.program import code_in
from course_utils.notebook.questions import Question
from course_utils.notebook.statements import split_statements

MAX_NOTEBOOKS = 20


class Ungradable(Exception):
    def __init__(self, status: Status, *causes: str):
        self.status, self.causes = status, causes


@dataclass(frozen=True)
class Candidate:
    path: str
    cells: list[Cell]
    overlay: Overlay

    @property
    def answered(self) -> int:
        """The stub of an earlier release differs from today's, but is no answer."""
        return sum(bool(text) and not _is_stub(text) for text in self.overlay.answers.values())

    def work_for(self, question: Question) -> list[object]:
        """All of the student's that could bear on the question's score; nothing, if it is not attempted."""
        laid, cell = self.overlay, question.answer.rpartition("/")[2]
        own = [one for one in laid.own if not _is_stub(one["source"])]
        if question.kind != "assert" and cell in laid.answers and cell not in laid.unsure:
            if not laid.answers[cell] or _is_stub(laid.answers[cell]):
                return []
            if not question.is_automatic:
                own = [laid.cell(cell)]
        if question.is_automatic:
            own = [one for one in own if one["cell_type"] == "code"]
        return [(one["source"], one.get("attachments")) for one in own]


def _is_stub(text: str) -> bool:
    return "NotImplementedError" in text[-100:] and all(s.is_stub for s in split_statements(text))


@dataclass
class Selection:
    chosen: dict[str, Candidate] = field(default_factory=dict)  # by template; one that is missing is left out
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    rivals: dict[str, list[str]] = field(default_factory=dict)  # as a scorecard has them
    files: dict[str, bytes] = field(default_factory=dict)  # the others that the student's code gets to see


def choose(plan: Plan, work: Work) -> Selection:
    if work.refusal:
        raise Ungradable("too_large" if work.is_too_large else "unreadable", work.refusal)
    candidates, rejected = _sort_files(plan, work)
    selection = Selection()
    for template in plan.templates:
        if candidates[template.name]:
            _pick(plan, template, candidates[template.name], selection)
    lacking = [t.name for t in plan.templates if t.name not in selection.chosen]
    untouched = not all(candidate.answered for candidate in selection.chosen.values())
    damaged = {path: why for path, why in rejected.items() if why[0] != "wrong_notebook"}
    # A blank notebook beside a damaged one is no reason for a zero.
    if causes := (damaged if lacking or untouched else {}) or (rejected if not selection.chosen else {}):
        statuses, sentences = zip(*causes.values(), strict=True)
        raise Ungradable(statuses[0], *sentences)
    known = {*EXCHANGE_FILES, *plan.files, *(one.path for group in candidates.values() for one in group)}
    others = [name for name in work.files if name not in known][:5]
    listed = ", ".join(map(repr, others))
    if not selection.chosen:
        raise Ungradable("no_notebook", f"no notebook was handed in; found {listed or 'nothing'}")
    selection.notes += [f"{cause}, and was left out" for _, cause in rejected.values()]
    selection.flags += [f"{name}.ipynb was not handed in, so it earns nothing" for name in lacking]
    blank = [name for name, one in selection.chosen.items() if one.overlay.answers and not one.answered]
    if blank and others:
        selection.flags.append(f"a notebook has no answers; is the work in one of {listed}?")
        selection.rivals |= {path: [q.id for q in plan.questions if q.notebook in blank] for path in others}
    selection.rivals |= {path: [question.id for question in plan.questions] for path in damaged}
    reserved = {*plan.files, *(f"{one.name}.ipynb" for one in plan.templates)} - {*plan.editable}
    beside = next(iter(selection.chosen.values())).path
    selection.files, strays = data_files(work, beside, reserved, plan.rules.ignored_files)
    selection.notes += strays
    return selection


def _sort_files(plan: Plan, work: Work) -> tuple[dict[str, list[Candidate]], dict[str, tuple[Status, str]]]:
    candidates: dict[str, list[Candidate]] = {template.name: [] for template in plan.templates}
    rejected: dict[str, tuple[Status, str]] = {}
    paths = [path for path, content in sorted(work.files.items()) if is_notebook(path, content)]
    if len(paths) > MAX_NOTEBOOKS + len(plan.templates):
        raise Ungradable(
            "too_large", f"{len(paths)} notebooks were handed in; the limit is {MAX_NOTEBOOKS} extra"
        )
    for path in paths:
        try:
            cells = read_cells(work.files[path])
        except UnreadableNotebook as error:
            status: Status = "too_large" if isinstance(error, OversizedNotebook) else "unreadable"
            rejected[path] = status, f"{path!r} {error.cause}"
            continue
        template = _identify(plan, path, cells)
        if isinstance(template, str):
            rejected[path] = "wrong_notebook", f"{path!r} {template}"
        else:
            candidates[template.name].append(Candidate(path, cells, overlay(template, cells)))
    return candidates, rejected


def _identify(plan: Plan, path: str, cells: list[Cell]) -> Template | str:
    """The template that these cells came from, or the end of a sentence on why there is none."""
    found = {cell.grade_id for cell in cells} | {cell.source.strip() for cell in cells}
    if plan.templates[1:] or not plan.templates[0].answer_names <= found:
        found |= {name for cell in cells for statement in code_in(cell, ()) for name in statement.binds}
    best = max(
        plan.templates,
        key=lambda one: (len(one.answer_names & found), len(one.traits & found), _has_name(path, one)),
    )
    rival = max(plan.others, key=lambda lesson: len(plan.others[lesson] & found), default=None)
    if rival and len(plan.others[rival] & found) > len(best.traits & found):
        ours, theirs = best.traits - plan.others[rival], plan.others[rival] - best.traits
        if _is_mostly_absent(best.answer_names, found) or (
            _is_mostly_absent(ours, found) and not _is_mostly_absent(theirs, found)
        ):
            return f"is the notebook of {rival}, not of {plan.lesson}"
    if best.traits & found or (not best.answer_names and _has_name(path, best)):
        return best
    return f"holds none of the exercises of {plan.lesson}"


def _is_mostly_absent(traits: set[str], found: set[str]) -> bool:
    return 2 * len(traits & found) < len(traits)


def _has_name(path: str, template: Template) -> bool:
    return path.rpartition("/")[2].lower() == f"{template.name}.ipynb".lower()


def _pick(plan: Plan, template: Template, candidates: list[Candidate], selection: Selection) -> None:
    """The most answered one; of equals, the one with the lesson's name, and then the last by name."""
    best = max(candidates, key=lambda one: (one.answered, _has_name(one.path, template), one.path))
    selection.chosen[template.name] = best
    if best.path != f"{template.name}.ipynb" or candidates[1:]:
        selection.notes.append(f"read from {best.path!r}")
    selection.notes += best.overlay.notes
    questions = [question for question in plan.questions if question.notebook == template.name]
    for other in (one for one in candidates if one is not best):
        if differing := [q.id for q in questions if other.work_for(q) not in ([], best.work_for(q))]:
            selection.rivals[other.path] = differing
            selection.flags.append(
                f"{other.path!r} also holds answers, and they differ; {best.path!r} was graded"
            )
