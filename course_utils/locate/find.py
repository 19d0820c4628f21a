"""The search from end to end, for a process that is thrown away afterwards."""

from typing import Any

from course_utils.judge.diagnose import behaviour
from course_utils.judge.stored import load_suite
from course_utils.judge.suite import Checks
from course_utils.locate.advice import Finding, finding
from course_utils.locate.answer import editable, told
from course_utils.locate.choose import choose
from course_utils.locate.guard import forbid_outward_acts, guarded, little_memory
from course_utils.locate.search import Search
from course_utils.locate.trial import Runner


def find(checks: Checks, source: str, seen: str, namespace: dict[str, Any], seconds: float) -> list[Finding]:
    """What is at fault in `source`, an answer's cell, which has filled `namespace`.

    `seen` is the behaviour that the learner was shown. If the answer does anything else here, for want of a
    file that it may not write, say, then a search would explain the wrong thing.
    """
    if (tree := editable(source, checks.name)) is None:
        return []
    runner = Runner(checks, namespace)
    search = Search(runner, tree, told(checks, namespace))
    with guarded(runner):
        if not runner.load(tree, search.size) or behaviour(runner.judge()) != seen:
            return []
        with little_memory():
            search.run(seconds)
    return [finding(line, edits, source) for line, edits in sorted(choose(search).items())]


def find_in_sandbox(suite: str, source: str, seen: str, seconds: float, namespace: dict[str, Any]) -> Any:
    """As `find`, from plain data. On some machines the sandbox does not confine, so it is guarded too."""
    (checks,) = load_suite(suite).exercises.values()
    forbid_outward_acts()
    return [list(one) for one in find(checks, source, seen, namespace, seconds)]
