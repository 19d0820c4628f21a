"""What to look at on a line. It is worded from the kind of edit alone, so it cannot give the edit away."""

import ast
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from course_utils.judge.result import Line, Result
from course_utils.judge.suite import Checks
from course_utils.locate.edits import Edit

_IN_GENERAL = "Go through this line piece by piece, beside the exercise's description."
# `{it}` is the learner's own words, from the place that was edited.
_ADVICE = {
    "after-loop": "This runs once, after the loop. How often should it run?",
    "arguments": "Look at what is passed in {it}. Is that all that the function needs, and no more?",
    "axis": "Look at the direction in which this works, and at the shape that comes out.",
    "before-loop": "This runs once, before the loop. How often should it run?",
    "bound": "Look at where {it} starts and stops, and at what it takes in between.",
    "brackets": "Work out the order in which Python does the operations here. Is it the order that you mean?",
    "breaks": "On some inputs the arithmetic here breaks down. Print what it is given, and what comes out.",
    "branch": "Follow an example through this branch. Does it run just when it should?",
    "comparison": "Look at the condition. Try it by hand, on cases at its edge too.",
    "constant": "{it} is the same for every input. Should it be?",
    "direction": "Look at the order in which {it} comes out.",
    "endless": "What changes from one turn of this loop to the next?",
    "exit": "Look at where the program goes next from here.",
    "factor": "What this line works out is not the right size. Count its factors against the formula.",
    "first-value": "Look at the value that this starts from. Does it suit every input?",
    "function": "Look up what the function here does. Is it the one that you need?",
    "gives-none": "Print what the call on this line gives back.",
    "in-loop": "This is inside the loop. How often should it run?",
    "in-place": "This writes into an object that exists already. Who else is using that object?",
    "index": "Look at which items {it} stands for.",
    "inside-if": "This runs only on one side of the `if`. When should it run?",
    "left-over": "When the loop ends, has everything that it gathered been dealt with?",
    "made-in-loop": "{it} is made afresh on each turn of the loop. Should it be?",
    "missing": "A step is missing at or near this line. Compare it with the exercise's description.",
    "needless": "This line does more than the exercise asks. Account for each part of it.",
    "needless-line": "What is this line for? Follow an example through it.",
    "no-else": "This runs only if the condition above it holds. What should happen otherwise?",
    "not-called": "Print {it}. Is it the kind of thing that you expect?",
    "not-kept": "This works something out. Where does the result go?",
    "not-returned": "What does the caller get back after this line?",
    "not-updated": "Something more should happen after this line. Which variables must be kept up to date?",
    "number": "Look at the {it} here.",
    "one-off": "Count {it} by hand on a small example.",
    "operator": "Look at each operator here, beside the formula or description.",
    "order": "Look at the order of the things on this line.",
    "outside-if": "This runs whichever way the `if` goes. When should it run?",
    "overwritten": "What do the variables here hold by the time that this line runs?",
    "product": "Look at the product: which kind does the formula need, and what shape should come out?",
    "quoted": "Print {it}. Is it what you meant?",
    "rounding": "Try this division on numbers that leave a remainder.",
    "shape": "Print the shape of each part of this line, and compare it with what you need.",
    "shared": "{it} is the very same object here, under whatever name. What changes it later?",
    "sign": "Look at the signs.",
    "size": "Look at what {it} counts. Is that the count that you need?",
    "target": "Look at where this line puts its result.",
    "too-early": "Look at when this runs. Has all that should come before it happened yet?",
    "too-late": "Look at when this runs. What has already happened by then?",
    "total": "How many numbers should come out of this line, and how many do?",
    "type": "Print the type of {it}. Is it the kind of thing that you need here?",
    "update": "Look at what becomes of the value that was there before this line.",
    "variable": "Look at what {it} holds at this point. Is that the value that you need?",
}
_LONGEST_QUOTE, _LONGEST_LINE, _MOST_LINES = 40, 200, 6


class Finding(NamedTuple):
    line: int
    kind: str  # "" if the likely edits are of several kinds
    words: str  # the part of the line that they are about, if they agree on one
    mistake: str  # the declared one that they mend, if any


def finding(line: int, edits: list[Edit], source: str) -> Finding:
    """What the likely ways to mend one line have in common."""
    kinds, quotes = {edit.kind for edit in edits}, {_quote(edit.subject, source, line) for edit in edits}
    kind, words = (agreed.pop() if len(agreed) == 1 else "" for agreed in (kinds, quotes))
    return Finding(line, kind, words, max(edit.mends for edit in edits))


def _quote(node: ast.AST, source: str, line: int) -> str:
    """Taken from the learner's text, as the node may hold an earlier edit."""
    is_there = getattr(node, "lineno", 0) == line and hasattr(node, "col_offset")
    return (ast.get_source_segment(source, node) or "") if is_there else ""


def with_findings(result: Result, checks: Checks, findings: Any, source: str) -> Result:
    """`findings` come from where the learner's code ran, so only our words and those of `source` are kept."""
    try:
        checked = msgspec.convert(findings, list[Finding])
    except msgspec.ValidationError:
        return result
    texts = {number: text.strip() for number, text in enumerate(source.split("\n"), 1)}
    known = {one.name: one.message for one in checks.mistakes if one.name != result.mistake}
    lines = [
        Line(
            one.line, texts[one.line][:_LONGEST_LINE], known.get(one.mistake) or _advice(one, texts[one.line])
        )
        for one in checked[:_MOST_LINES]
        if texts.get(one.line)
    ]
    return replace(result, lines=lines)


def _advice(found: Finding, text: str) -> str:
    advice, words = _ADVICE.get(found.kind, _IN_GENERAL), found.words
    can_quote = words in text and 0 < len(words) <= _LONGEST_QUOTE and "`" not in words
    return advice.format(it=f"`{words}`") if can_quote or "{it}" not in advice else _IN_GENERAL
