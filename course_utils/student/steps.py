"""What a learner should do when a name is not defined: the cause lies in their notebook as a whole."""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass

import course_utils
from course_utils.judge.suite import Suite
from course_utils.notebook.statements import Statement, split_statements
from course_utils.student.answers import Namespace, passes
from course_utils.student.library import current_suite
from course_utils.student.saved import saved_cells

CATCH_UP = "Choose Run > Run All Above Selected Cell, and then run this one again."


@dataclass(frozen=True)
class NextStep:
    text: str
    catch_up: bool = False  # running the cells above is the cure, so a button can do it
    code: str = ""  # to be pasted into a cell


def waiting_for(names: Sequence[str]) -> str:
    condition = "they pass" if names[1:] else "that passes"
    return f"This cell is waiting for {_listed(names)}. Run it again once {condition}."


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def step_for_this_cell(namespace: Namespace) -> NextStep | None:
    """Asked before a demo starts, so that it does not train for a minute and then miss a name."""
    statements = split_statements(_running(namespace))
    bound = {name for statement in statements for name in statement.binds}
    return step_for({name for statement in statements for name in statement.reads} - bound, namespace)


def step_for(names: set[str], namespace: Namespace, in_answer: bool = False) -> NextStep | None:
    """The way to get a missing one of `names` defined, or None if the learner's own code is at fault.

    An answer should read none of the notebook's variables, so for one only imports and functions count.
    """
    missing = sorted(names - namespace.keys() - vars(builtins).keys())
    if not missing or not (suite := current_suite(namespace)):
        return None
    return next(filter(None, (_step_for(name, suite, namespace, in_answer) for name in missing)), None)


def _running(namespace: Namespace) -> str:
    return str(namespace.get("_ih", [""])[-1]).strip()


def _step_for(name: str, suite: Suite, namespace: Namespace, in_answer: bool) -> NextStep | None:
    above, below = _around_this_cell(suite, namespace)

    def makers(sources: Sequence[str]) -> list[tuple[str, Statement]]:
        found = [(source, s) for source in sources for s in split_statements(source) if name in s.binds]
        return [(source, s) for source, s in found if not (in_answer and s.kind in ("constant", "other"))]

    if found := makers(above):
        source, maker = found[0]
        step = _run_above(name, maker, suite, namespace)
        return (step.catch_up and _stopped_in(above[: above.index(source) + 1], name, namespace)) or step
    if any(statement.kind == "definition" for _, statement in makers(below)):
        return NextStep(f"`{name}` is defined further down. Run its cell first, and then this one.")
    if name in suite.exercises:
        checks = suite.exercises[name]
        starts = {"function": f"def {name}({', '.join(checks.parameters)}):", "class": f"class {name}:"}
        start = starts.get(checks.kind, f"{name} = ...")
        return NextStep(f"No cell defines `{name}`. Its answer should start with this line:", code=start)
    paste = f"No cell above makes `{name}`. Put this in a new cell above, and run it:"
    if name in course_utils.__all__:
        return NextStep(paste, code=f"from course_utils import {name}")
    kept = {statement.text for source in below for statement in split_statements(source)}
    for source, statement in makers([source for source, _ in suite.given])[:1]:
        if statement.kind == "import":
            return NextStep(paste, code=statement.text)
        if statement.text not in kept:
            return NextStep(paste, code=source)
    return None


def _around_this_cell(suite: Suite, namespace: Namespace) -> tuple[list[str], list[str]]:
    """The code above the running cell, and from it on. A cell that is not saved yet counts as the last."""
    sources = [cell.source.strip() for cell in saved_cells(suite.lesson, namespace) if cell.kind == "code"]
    if not sources:
        stubs = [f"def {name}(): ..." for name in suite.exercises]
        return [source for source, _ in suite.given] + stubs, []
    running = _running(namespace)
    place = sources.index(running) if running in sources else len(sources)
    return sources[:place], sources[place:]


def _stopped_in(sources: list[str], name: str, namespace: Namespace) -> NextStep | None:
    """Where running `sources` has just failed, out of sight. Catching up would only fail there again."""
    if "get_ipython" not in namespace:  # the answer lives in a module
        return None
    shell = namespace["get_ipython"]()
    last = shell.last_execution_result
    if not last or last.success or (failed := last.info.raw_cell.strip()) not in sources:
        return None
    ran = {source.strip() for source in shell.history_manager.input_hist_raw}
    if not ran.issuperset(sources[: sources.index(failed)]):
        return None
    return NextStep(
        f"This cell needs `{name}`, but the run stopped at an error in cell [{last.execution_count}] above. "
        "Put that cell right, and then run the cells from there to here. It starts with this line:",
        catch_up=True,
        code=failed.splitlines()[0],
    )


def _run_above(name: str, maker: Statement, suite: Suite, namespace: Namespace) -> NextStep:
    if maker.kind == "broken":
        return NextStep(
            f"The cell that defines `{name}` cannot run ({maker.syntax_error}). Mend it, and run it."
        )
    needs = [one for one in suite.exercises if "ready" in maker.reads and one in maker.reads]
    cause = "has not run since the kernel started"
    if needs and all(one in namespace for one in needs):
        cause = "has yet to run with your answers"
        if waiting := [one for one in needs if not passes(suite, one, namespace, {})]:
            return NextStep(
                f"This cell needs `{name}`, from a cell above that is waiting for {_listed(waiting)}. "
                "Finish that first, and then run the cells from there to here."
            )
    return NextStep(f"This cell needs `{name}`, from a cell above that {cause}. {CATCH_UP}", catch_up=True)
