"""Recognising each LMS's download, and whose attempt each of its files belongs to."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import takewhile

from course_utils.errors import CourseError
from course_utils.lms.archive import UNREADABLE, Entry, unwrapped
from course_utils.lms.canvas_names import file_name, is_quiz, read_names
from course_utils.lms.dates import in_english
from course_utils.record.identity import Identity
from course_utils.record.timestamps import read_time

# Each attempt's files, under the names that the student gave them.
Attempts = dict[Identity, list[Entry]]

RECEIPT = "blackboard-receipt.txt"

_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(
    r"(?P<stem>.+?)_(?P<word>[^\d_]+)_(?P<day>\d{4}-\d\d-\d\d)-(?P<time>\d\d-\d\d-\d\d)"
    r"(?:\.txt|_(?P<file>.+))"
)
_RECEIPT_NAME = re.compile(r"(?P<label>[^:]*): *(?P<name>.*?) *\((?P<id>[^()]+)\)\s*")
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-(?P<second>\d+) ?- (?P<name>.+?)(?P<gap> ?- |_)(?P<day>(?:(?!- |_).){0,40}?\d{4}),? "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?:\s?(?P<half>[AaPp])\.?[Mm]\.?)?(?:(?: ?- |_)(?P<file>.+))?"
)


@dataclass(frozen=True)
class Sorting:
    """A download, taken for one LMS's."""

    attempts: Attempts
    doubt: str = ""  # why its students cannot be told apart safely

    @property
    def size(self) -> int:
        return len({entry.origin for entries in self.attempts.values() for entry in entries})


def recognise(entries: list[Entry], lesson_files: Collection[str]) -> Attempts:
    """The attempts in an LMS's download, within any wrapping folders. Empty if it is no LMS's."""
    sorting = best_sorting(entries, lesson_files)
    if doubt := sorting.doubt or _shared_id(sorting.attempts):
        raise CourseError(
            f"This download's students cannot be told apart safely: {doubt}. Download it again, whole, or "
            "give each student a folder named after their id in the LMS's sheet."
        )
    return sorting.attempts


def best_sorting(entries: list[Entry], lesson_files: Collection[str]) -> Sorting:
    level: list[Entry] | None = entries
    while level:
        # One student's file can be named as another LMS would name it, or by chance, but not most of them.
        sortings = (_moodle(level), _blackboard(level), _brightspace(level), _canvas(level, lesson_files))
        found = max(sortings, key=lambda sorting: sorting.size)
        if found.size and 2 * found.size >= len({entry.parts[0] for entry in level if entry.is_notebook}):
            return found
        level = unwrapped(level)
    return Sorting({})


def _shared_id(attempts: Attempts) -> str:
    names: dict[str, str] = {}
    for who in attempts:
        # A Blackboard username is one person's. Brightspace adds to a group's name that of whoever sent it.
        name = who.group or who.login or who.name
        if who.lms != "Blackboard" and names.setdefault(who.id, name) != name:
            return f"{names[who.id]!r} and {name!r} both have the id {who.id}"
    return ""


def _matches(entries: list[Entry], match: Callable[[str], re.Match | None]) -> list[tuple[re.Match, Entry]]:
    """The entries whose first name matches, with the LMS's prefix or folder taken off."""
    return [
        (found, entry.at(*filter(None, (found["file"], *entry.parts[1:]))))
        for entry in entries
        if len(entry.parts[0]) < 1000 and (found := match(entry.parts[0]))
    ]


def _canvas(entries: list[Entry], lesson_files: Collection[str]) -> Sorting:
    readings = read_names([entry.parts[0] for entry in entries if len(entry.parts) == 1], lesson_files)
    people, doubt = defaultdict(list), ""
    for entry in entries:
        if len(entry.parts) == 1 and entry.parts[0] in readings:
            found, *others = readings[entry.parts[0]]
            if others:
                doubt = f"{entry.parts[0]!r} may be the work of user {found['id']} or {others[0]['id']}"
            people[found["id"], found["name"]].append((found, entry))
    attempts: Attempts = {}
    for (user, name), files in people.items():
        # Attachment ids only grow, and Canvas gives just the latest attempt.
        files.sort(key=lambda file: int(file[0]["attachment"] or 0), reverse=True)
        last = files[0][0]
        late = None if is_quiz(last) else bool(last["late"])
        who = Identity("Canvas", user, name, late, attempt=int(last["attachment"] or 0))
        attempts[who] = [entry.at(file_name(found, lesson_files)) for found, entry in files]
        notebooks = [found["attachment"] for found, entry in files if entry.is_notebook]
        expected = max(1, sum(file.endswith(".ipynb") for file in lesson_files))
        # Files of the instructor's own naming, such as hw_1_2030_s001.ipynb, can look like one user's.
        if len(set(notebooks)) < len(notebooks) or (len(people) == 1 and len(notebooks) > expected + 1):
            doubt = f"{len(notebooks)} notebooks are named as Canvas would name those of one user, {user}"
    return Sorting(attempts, doubt)


def _moodle(entries: list[Entry]) -> Sorting:
    attempts: Attempts = defaultdict(list)
    for found, entry in _matches(entries, _MOODLE.fullmatch):
        if entry.parts:
            attempts[Identity("Moodle", found["id"], found["name"])].append(entry)
    return Sorting(attempts)


def _blackboard(entries: list[Entry]) -> Sorting:
    matches = _matches(entries, _BLACKBOARD.fullmatch)
    # The word is translated, but is the same throughout. If it varies, it may be the student's name.
    if len({found["word"] for found, _ in matches}) > 1 or not all("_" in f["stem"] for f, _ in matches):
        matches = [(found, entry) for found, entry in matches if found["word"] == "attempt"]
    # Both halves of {title}_{username} may hold underscores. A receipt tells where the username starts.
    members, titles = {}, set()
    for found, entry in matches:
        if not entry.parts and (names := _receipt(entry)):
            stem, user = found["stem"], next(iter(names))
            if len(names) > 1 or stem.endswith(f"_{user}"):
                members[stem, found["day"], found["time"]] = names
            if stem.endswith(f"_{user}"):
                titles.add(stem.removesuffix(user))
    stems = {found["stem"] for found, _ in matches}
    columns = zip(*(stem.split("_")[:-1] for stem in stems), strict=False)
    shared = "".join(f"{words[0]}_" for words in takewhile(lambda words: len(set(words)) == 1, columns))
    prefixes = [*sorted(titles, key=len, reverse=True), shared]
    attempts: Attempts = defaultdict(list)
    for found, entry in matches:
        stem, time = found["stem"], f"{found['day']} {found['time'].replace('-', ':')}"
        owner = stem.removeprefix(next(title for title in prefixes if stem.startswith(title)))
        names = members.get((stem, found["day"], found["time"]), {owner: ""})
        for user, name in names.items():
            group = owner if len(names) > 1 else ""
            who = Identity("Blackboard", user, name, handed_in=time, attempt=_order(time), group=group)
            attempts[who].append(entry if entry.parts else entry.at(RECEIPT))
    if len(stems) == 1 and not members and shared.count("_") > 1:
        return Sorting(
            attempts, f"with no .txt receipt, nothing says where in {min(stems)!r} the username starts"
        )
    return Sorting(attempts)


def _receipt(entry: Entry) -> dict[str, str]:
    """Names by username. It starts with `Name: Full Name (username)`, once for each member of a group."""
    with suppress(*UNREADABLE):
        lines = entry.read(2**14).decode("utf-8-sig", "replace").splitlines()
        people = list(filter(None, takewhile(bool, (_RECEIPT_NAME.fullmatch(line[:300]) for line in lines))))
        return {
            one["id"]: one["name"] for one in takewhile(lambda m: m["label"] == people[0]["label"], people)
        }
    return {}


def _brightspace(entries: list[Entry]) -> Sorting:
    matches = [match for match in _matches(entries, _BRIGHTSPACE.fullmatch) if match[1].parts]
    # One number is the student's and the other the assignment's. No specification gives their order.
    firsts, seconds, names = ({found[key] for found, _ in matches} for key in ("id", "second", "name"))
    key = "second" if len(firsts) == 1 < len(seconds) else "id"
    attempts: Attempts = defaultdict(list)
    for found, entry in matches:
        half = f" {found['half'].upper()}M" if found["half"] else ""
        time = in_english(f"{found['day']} {found['hour']}:{found['minute']}{half}")
        who = Identity("Brightspace", found[key], found["name"], handed_in=time)
        before, gap, name = who.name.partition("_" if found["gap"] == "_" else " - ")
        if gap and " " in before:
            who = replace(who, name=name, group=before)
        elif gap:
            who = replace(who, name=name.replace("_", " "), login=before)
        attempts[who].append(entry)
    attempts = {replace(who, attempt=_order(who.handed_in)): files for who, files in attempts.items()}
    if key == "second" and len(names) == 1:
        return Sorting(attempts, f"{min(names)!r} may be one student, or several of one name")
    return Sorting(attempts)


def _order(time: str) -> int:
    try:
        return int(read_time(time, UTC).timestamp())
    except CourseError:
        return 0
