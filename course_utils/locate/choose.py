"""From what a search found to the lines that it is sure of."""

from course_utils.locate.edits import Edit
from course_utils.locate.search import MARGIN, Search
from course_utils.locate.versions import Version, cost_of

Way = tuple[Edit, ...]


def choose(search: Search) -> dict[int, list[Edit]]:
    """The lines that all the likeliest repairs edit, each with those edits."""
    if search.repairs:
        return _agreed([way for repair in search.repairs for way in _ways(repair)])
    return {}


def _ways(version: Version) -> list[Way]:
    if version.parent is None:
        return [()]
    return [(*way, version.edits[-1]) for way in _ways(version.parent)] + [one.edits for one in version.twins]


def _agreed(ways: list[Way]) -> dict[int, list[Edit]]:
    ways = sorted(ways, key=cost_of)
    likely = [way for way in ways if cost_of(way) < cost_of(ways[0]) + MARGIN]
    found = [{line: edit for edit in way for line in edit.lines} for way in likely]
    return {line: [one[line] for one in found] for line in found[0] if all(line in one for one in found)}
