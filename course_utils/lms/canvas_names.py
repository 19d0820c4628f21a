"""Reading the names in Canvas's download, where a group's number or a file's can pass for a user's id."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection
from math import log

_FILE = r"_(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?P<page>text\.html|link\.html))"
_USER = r"(?P<late>_LATE)?_(?P<id>[1-9]\d{0,17})"
_USUAL = re.compile(r"(?P<name>[^ .]*?)" + _USER + _FILE)
# Canvas takes the underscores from around a number within a name, but not from one that ends it.
_NUMBERED = re.compile(r"(?P<name>(?:(?!_\d+_)[^ .])*_\d+)" + _USER + _FILE)
_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+)" + _FILE)
_QUIZ = re.compile(r"(?P<name>(?:(?!_\d+_\d+_)[^ .])*?)_?(?P<id>\d{1,30})_question_\d+" + _FILE)
_COPY = re.compile(r"-(\d|[0-9a-f-]{36})(?=\.\w+$)")


def is_quiz(found: re.Match) -> bool:
    return found.re is _QUIZ


def file_name(found: re.Match, lesson_files: Collection[str]) -> str:
    """As the student called it, if it is one of the lesson's that Canvas numbered when it came again."""
    name = found["file"] or found["page"]
    original = _COPY.sub("", name)
    return original if name not in lesson_files and original in lesson_files else name


def read_names(names: list[str], lesson_files: Collection[str]) -> dict[str, list[re.Match]]:
    """The likeliest reading of each name that is Canvas's, or two where nothing tells which is right."""
    readings = {name: found for name in names if (found := _readings(name))}
    for name, found in readings.items():
        readings[name] = [one for one in found if file_name(one, lesson_files) in lesson_files] or found
    return _narrowed(_narrowed(readings))  # the names that one round settles can settle the rest


def _narrowed(readings: dict[str, list[re.Match]]) -> dict[str, list[re.Match]]:
    sure = [found[0] for found in readings.values() if len(found) == 1 and found[0]["id"].isdigit()]
    peers = {key: sorted(int(one[key]) for one in sure if one[key]) for key in ("id", "attachment")}
    namesakes = Counter(
        name for name, _ in {(found[0]["name"], found[0]["id"]) for found in readings.values()}
    )
    return {
        name: _likeliest(two[0], two[1], peers, namesakes[two[0]["name"]]) if two[1:] else two
        for name, two in readings.items()
    }


def _readings(name: str) -> list[re.Match]:
    if len(name) > 500:
        return []
    special = _ANONYMOUS.fullmatch(name) or _QUIZ.fullmatch(name)
    found = [special] if special else [_USUAL.fullmatch(name), _NUMBERED.fullmatch(name)]
    return list({one["name"]: one for one in found if one and one["name"] == one["name"].lower()}.values())


def _likeliest(
    usual: re.Match, numbered: re.Match, peers: dict[str, list[int]], namesakes: int
) -> list[re.Match]:
    """`team_1_1001_5001_hw` or `doe_1001_5001_1_hw`: one download's ids are of a size, and seldom tiny."""
    one, other = (_distance(found, peers) for found in (usual, numbered))
    if abs(one - other) > log(2):
        return [usual if one < other else numbered]
    if (int(usual["id"]) >= 1000 and namesakes == 1) or int(numbered["attachment"] or numbered["id"]) < 100:
        return [usual]
    return [numbered] if int(usual["id"]) < 100 else [usual, numbered]


def _distance(found: re.Match, peers: dict[str, list[int]]) -> float:
    total = 0.0
    for key, numbers in peers.items():
        if found[key] and numbers:
            place = bisect(numbers, number := int(found[key]))
            total += min(abs(log(number / max(peer, 1))) for peer in numbers[max(0, place - 1) : place + 1])
    return total
