"""Recognising each LMS's download, and whose attempt each of its files belongs to."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from itertools import takewhile

from course_utils.errors import CourseError
from course_utils.lms.archive import UNREADABLE, Entry, unwrapped
from course_utils.record.identity import Identity
from course_utils.record.timestamps import read_time

# Each attempt's files, under the names that the student gave them.
Attempts = dict[Identity, list[Entry]]

RECEIPT = "blackboard-receipt.txt"

_CANVAS_FILE = r"_(?:(?P<attachment>[1-9]\d{0,17})_(?P<file>.+)|(?P<page>text\.html|link\.html))"
_CANVAS = re.compile(r"(?P<name>[^ .]*?)(?P<late>_LATE)?_(?P<id>[1-9]\d*)" + _CANVAS_FILE)
_CANVAS_ANONYMOUS = re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]+)" + _CANVAS_FILE)
_CANVAS_COPY = re.compile(r"-(\d|[0-9a-f-]{36})(?=\.\w+$)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<stem>.+?)_attempt_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)(?:\.txt|_(?P<file>.+))"
)
_RECEIPT_NAME = re.compile(r"[^:\n]*: *(?P<name>.*?) *\((?P<id>[^()\n]+)\)\s*$", re.M)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-(?P<second>\d+) ?- (?P<name>.+?) ?- (?P<day>(?:(?! - ).)*?\d{4}),? "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?:\s?(?P<half>[AaPp])\.?[Mm]\.?)?(?: ?- (?P<file>.+))?"
)


def recognise(entries: list[Entry], lesson_files: Collection[str]) -> Attempts:
    """The attempts in an LMS's download, within any wrapping folders. Empty if it is no LMS's."""
    level: list[Entry] | None = entries
    while level:
        # One student's file can be named as another LMS would name it, or by chance, but not most of them.
        readings = (_moodle(level), _blackboard(level), _brightspace(level), _canvas(level, lesson_files))
        found = max(readings, key=_files_in)
        if found and 2 * _files_in(found) >= len({entry.parts[0] for entry in level if entry.is_notebook}):
            return found
        level = unwrapped(level)
    return {}


def _files_in(attempts: Attempts) -> int:
    return sum(map(len, attempts.values()))


def _matches(entries: list[Entry], match: Callable[[str], re.Match | None]) -> list[tuple[re.Match, Entry]]:
    """The entries whose first name matches, with the LMS's prefix or folder taken off."""
    return [
        (found, entry.at(*filter(None, (found["file"], *entry.parts[1:]))))
        for entry in entries
        if (found := match(entry.parts[0]))
    ]


def _canvas(entries: list[Entry], lesson_files: Collection[str]) -> Attempts:
    def match(name: str) -> re.Match | None:
        found = _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name)
        return found if found and found["name"] == found["name"].lower() else None

    matches = _matches([entry for entry in entries if len(entry.parts) == 1], match)
    people = defaultdict(list)
    for found, entry in matches:
        people[found["id"]].append((found, entry))
    attempts: Attempts = {}
    for user, files in people.items():
        # Attachment ids only grow, and Canvas gives just the latest attempt.
        files.sort(key=lambda file: int(file[0]["attachment"] or 0), reverse=True)
        last = files[0][0]
        who = Identity("Canvas", user, last["name"], bool(last["late"]), attempt=int(last["attachment"] or 0))
        attempts[who] = []
        for found, entry in files:
            name = found["file"] or found["page"]
            original = _CANVAS_COPY.sub("", name)
            attempts[who].append(
                entry.at(original if name not in lesson_files and original in lesson_files else name)
            )
    return attempts


def _moodle(entries: list[Entry]) -> Attempts:
    attempts: Attempts = defaultdict(list)
    for found, entry in _matches(entries, _MOODLE.fullmatch):
        if entry.parts:
            attempts[Identity("Moodle", found["id"], found["name"])].append(entry)
    return attempts


def _blackboard(entries: list[Entry]) -> Attempts:
    matches = _matches(entries, _BLACKBOARD.fullmatch)
    if not matches:
        return {}
    # Both halves of {title}_{username} may hold underscores. A receipt tells where the username starts.
    names, titles = {}, []
    for found, entry in matches:
        if not entry.parts and (said := _receipt(entry)) and found["stem"].endswith(f"_{said['id']}"):
            names[found["stem"]] = said["name"]
            titles.append(found["stem"].removesuffix(said["id"]))
    columns = zip(*(found["stem"].split("_")[:-1] for found, _ in matches), strict=False)
    shared = "".join(f"{words[0]}_" for words in takewhile(lambda words: len(set(words)) == 1, columns))
    titles = [*sorted({*titles}, key=len, reverse=True), shared]
    attempts: Attempts = defaultdict(list)
    for found, entry in matches:
        stem, time = found["stem"], f"{found['day']} {found['time'].replace('-', ':')}"
        user = stem.removeprefix(next(title for title in titles if stem.startswith(title)))
        who = Identity("Blackboard", user, names.get(stem, ""), handed_in=time, attempt=_order(time))
        attempts[who].append(entry if entry.parts else entry.at(RECEIPT))
    return attempts


def _receipt(entry: Entry) -> re.Match | None:
    """Its first line is `Name: Full Name (username)`."""
    with suppress(*UNREADABLE):
        return (
            _RECEIPT_NAME.match(entry.read().decode(errors="replace")[:300]) if entry.size < 2**20 else None
        )
    return None


def _brightspace(entries: list[Entry]) -> Attempts:
    matches = [match for match in _matches(entries, _BRIGHTSPACE.fullmatch) if match[1].parts]
    # One number is the student's and the other the assignment's. No specification gives their order.
    firsts, seconds = ({found[key] for found, _ in matches} for key in ("id", "second"))
    names = {found["name"] for found, _ in matches}
    key = "second" if len(firsts) == 1 < min(len(seconds), len(names)) else "id"
    attempts: Attempts = defaultdict(list)
    for found, entry in matches:
        half = f" {found['half'].upper()}M" if found["half"] else ""
        time = f"{found['day']} {found['hour']}:{found['minute']}{half}"
        attempts[Identity("Brightspace", found[key], found["name"], handed_in=time)].append(entry)
    return {replace(who, attempt=_order(who.handed_in)): files for who, files in attempts.items()}


def _order(time: str) -> int:
    try:
        return int(read_time(time, UTC).timestamp())
    except CourseError:
        return 0
