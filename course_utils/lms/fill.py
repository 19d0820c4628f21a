"""Writing final scores into an LMS's sheet, and reporting on every student who gets none."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from course_utils.errors import CourseError
from course_utils.lms.blackboard import read_blackboard
from course_utils.lms.brightspace import read_brightspace
from course_utils.lms.canvas import read_canvas
from course_utils.lms.moodle import read_moodle
from course_utils.lms.roster import Column, Match, Roster, lesson_column, match, named_column
from course_utils.lms.sheet import cell, read_number, show_number
from course_utils.record.grades import Grade
from course_utils.record.identity import Identity


@dataclass(frozen=True)
class Score:
    """What one cell of a sheet should say."""

    student: str
    identity: Identity
    points: float | None
    out_of: float
    why: str = ""  # there are no points
    is_excused: bool = False
    is_missing: bool = False
    is_late_untimed: bool = False


def score_of(grade: Grade) -> Score:
    why = f"waits for {', '.join(grade.pending)}" if grade.pending else grade.status
    score = Score(grade.student, grade.identity, grade.final_score, grade.max_score, why, grade.is_excused)
    return replace(score, is_late_untimed=bool(grade.lateness.late) and grade.lateness.by is None)


def read_roster(lms: str, path: Path, title: str | None = None) -> Roster:
    if lms == "moodle":
        return read_moodle(path, title)
    return {"canvas": read_canvas, "blackboard": read_blackboard, "brightspace": read_brightspace}[lms](path)


def fill_sheet(
    lms: str, path: Path, lesson: str, scores: list[Score], title: str | None = None
) -> tuple[bytes, list[str]]:
    """The sheet with one column filled in, and a report."""
    roster = read_roster(lms, path, title)
    if lms == "moodle":  # a worksheet is one assignment's
        column = roster.columns[0]
    else:
        column = named_column(roster.sheet, roster.columns, title) if title else lesson_column(roster, lesson)
    report = fill(lms, roster, column, scores)
    return roster.sheet.to_bytes(), report


def row_keys(lms: str, roster: Roster, student: str, who: Identity) -> list[str]:
    return roster.keys(who) if who.lms.lower() == lms else [student.casefold()]


def fill(lms: str, roster: Roster, column: Column, scores: list[Score]) -> list[str]:
    """Write each score in its student's row, out of the column's maximum. Returns the report's lines."""
    sheet, number, most = roster.sheet, column.number, read_number(column.maximum)
    title = sheet.header[number].strip()
    if column.fault:
        raise CourseError(f"In {sheet.name}, {title!r} {column.fault}, and export it again.")
    if column.maximum and most is None:
        raise CourseError(
            f"{sheet.name} gives {title!r} the maximum {column.maximum[:40]!r}: write it like 20.00."
        )
    found = _match(lms, roster, scores)
    if scores and len(found.absent) == len(scores):
        raise CourseError(
            f"None of the {len(scores)} students who handed in, such as {scores[0].student}, is in "
            f"{sheet.name}. {roster.advice}"
        )
    numbers = (column.maximum, *(cell(row.cells, number) for row in roster.rows))
    point = "," if any(re.search(r"\d,\d\d?$", text) for text in numbers) else "."
    lists, written = defaultdict(list), 0
    for score in scores:
        rows = found.rows.get(score.student, [])
        for row in rows:
            before = cell(row.cells, number)
            name = f"{score.student}: {row.label!r}" if rows[1:] else score.student
            if heading := roster.kept.get(before.casefold(), row.closed):
                lists[heading].append(name)
                continue
            text, remarks = _new_text(roster, score, before, most)
            for heading, detail in remarks.items():
                lists[heading].append(f"{name} ({detail})" if detail else name)
            if text is not None:
                row.cells.extend([""] * (number + 1 - len(row.cells)))
                row.cells[number] = before if text == before else text.replace(".", point)
                written += 1
    lines = [f"Filled in {written} of {len(roster.rows)} rows of {title!r}."]
    total = max((score.out_of for score in scores), default=0)
    if not most:
        lines.append(f"The sheet gives no maximum, so scores are out of {total:g} points.")
    elif most != total:
        lines.append(f"Scores are scaled from {total:g} points to the sheet's {most:g}.")
    lists["Not in the sheet"] = found.absent
    lists["Fits several rows, or shares a row, so not filled in"] = found.unclear
    lists["In the sheet, but handed nothing in"] = [repr(row.label) for row in found.unclaimed]
    for heading, names in lists.items():
        if names:
            lines += [f"{heading} ({len(names)}):", *(f"  {name}" for name in names)]
    return lines


def _match(lms: str, roster: Roster, scores: list[Score]) -> Match:
    """Someone with two ids is missing under one of them, which must not contest the row with the other."""
    keys = {score.student: row_keys(lms, roster, score.student, score.identity) for score in scores}
    if missing := {score.student for score in scores if score.is_missing}:
        present = match(roster.rows, {student: keys[student] for student in keys.keys() - missing})
        taken = {key for rows in present.rows.values() for row in rows for key in row.keys}
        keys = {s: options for s, options in keys.items() if s not in missing or taken.isdisjoint(options)}
    return match(roster.rows, keys)


def _new_text(
    roster: Roster, score: Score, before: str, most: float | None
) -> tuple[str | None, dict[str, str]]:
    """What the cell is to say, if anything, and the report's remarks by their headings."""
    stays = f"the sheet's {before} stays" if before else ""
    if score.is_excused:
        if roster.excused:
            return roster.excused, {"Excused": f"was {before}" if before else ""}
        return None, {"Excused, which the sheet cannot say: excuse them in the LMS": stays}
    if score.points is None or (score.is_missing and before):  # that may have been earned in a group
        return None, {"No final score, so not filled in": "; ".join(filter(None, (score.why, stays)))}
    points, remarks = round(score.points * (most / score.out_of if most and score.out_of else 1), 2), {}
    if roster.is_capped and most and points > most:
        points, remarks["Cut to the maximum, above which the LMS takes nothing"] = most, ""
    if score.is_late_untimed:
        remarks["Flagged late by the LMS, with no time, so no penalty was taken"] = ""
    if read_number(before) == points:
        return before, remarks
    if re.search(r"\d", before):
        remarks["Changed"] = f"{before} to {points:g}"
    return show_number(points), remarks
