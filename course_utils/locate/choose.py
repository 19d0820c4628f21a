"""From what a search found to the lines that it is sure of."""

from collections.abc import Iterator

from course_utils.locate.edits import Edit, is_same_step
from course_utils.locate.nearness import RIGHT
from course_utils.locate.search import MARGIN, Search
from course_utils.locate.versions import Version, cost_of

Way = tuple[Edit, ...]


def choose(search: Search) -> dict[int, list[Edit]]:
    """The lines that all the likeliest repairs edit, each with those edits."""
    if search.repairs:
        return _agreed([way for repair in search.repairs for way in _ways(repair)])
    if (
        len(search.breakdowns) == 1
        and all(search.breakdowns)
        and len(search.answer.failing) < len(search.cases)
    ):
        return {line: [Edit(0, "breaks", (line,), ())] for line in search.breakdowns}
    return _agreed([one.edits for one in search.advances if _mends_one_of_two(search, one)])


def _mends_one_of_two(search: Search, version: Version) -> bool:
    """With no repair, it takes a likely edit that puts a whole output right, or leaves a declared mistake."""
    answer, checks = search.answer, search.runner.checks
    if (
        version.parent is not answer
        or answer.mistake(checks)
        or not set(version.failing) <= set(answer.failing)
    ):
        return False
    if version.cost <= 1.5 and version.mistake(checks):
        return True
    return version.cost <= 3 and _wrong_parts(search, version) < _wrong_parts(search, answer)


def _wrong_parts(search: Search, version: Version) -> set[str]:
    """Those that are truths are left out, since any edit could make one come true by luck."""
    return {
        name
        for index, parts in enumerate(search.runner.checks.expected_parts)
        for (name, value), nearness in zip(parts.items(), version.seen[index].nearness, strict=False)
        if nearness < RIGHT and not isinstance(value, bool)
    }


def _ways(version: Version) -> list[Way]:
    if version.parent is None:
        return [()]
    return [(*way, version.edits[-1]) for way in _ways(version.parent)] + [one.edits for one in version.twins]


def _blamed(way: Way) -> Iterator[tuple[int, Edit]]:
    """Two edits to one line mend one mistake, so what lay between them was no declared one."""
    for edit in way:
        if any(is_same_step(other, edit) and other.lines < edit.lines for other in way):
            continue
        is_alone = not any(set(edit.lines) & set(other.lines) for other in way if other is not edit)
        yield from ((line, edit if is_alone else edit._replace(kind="", mends="")) for line in edit.lines)


def _agreed(ways: list[Way]) -> dict[int, list[Edit]]:
    ways = sorted(ways, key=cost_of)
    likely = [way for way in ways if cost_of(way) < cost_of(ways[0]) + MARGIN]
    found = [dict(_blamed(way)) for way in likely]
    return {
        line: [one[line] for one in found]
        for line in next(iter(found), ())
        if all(line in one for one in found)
    }
