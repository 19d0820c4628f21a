"""A cell's outputs, cut as they stream. The grader keeps of each its text, and one inert picture of it."""

import base64
import re
from typing import Any

from course_utils.notebook.inert import IMAGES, inert_html, inert_markdown, is_base64, svg_as_image

_CELL_TEXT = 50_000
_TAG_COST = 50  # in characters of the budget, which so bounds the time to clean them too
_CUT = "\n[The rest of this output was cut.]\n"
_RICH = (*IMAGES, "image/svg+xml", "text/html", "text/latex", "text/markdown")  # the best first
_INTERACTIVE = re.compile(r"<(script|input|iframe)\b")


class Outputs:
    """Errors, results and the first of stderr decide the score, so those are kept even past the budget."""

    def __init__(self, budget: int):
        self.items: list[dict[str, Any]]
        self._named: dict[str, dict[str, Any]]
        self._kinds: set[str]
        self._whole, self._cleans = budget, False
        self.clear()

    def _take(self, text: str, at_least: int = 0) -> str:
        room = max(self.text_left, at_least)
        kept = text if len(text) <= room else text[:room] + _CUT
        self.text_left -= len(kept) + 1
        self.budget -= len(kept)
        return kept

    def stream(self, name: str, text: str) -> None:
        self._freshen()
        if not text or (self._is_repeat(name) and self.text_left < 0):
            return
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"] += self._take(text)
        else:
            self.items.append({"output_type": "stream", "name": name, "text": self._take(text)})

    def _data(self, data: dict[str, Any], at_least: int = 0) -> dict[str, Any]:
        kept = {"text/plain": self._take(str(data.get("text/plain", "")), at_least) or " "}
        for kind in filter(data.__contains__, _RICH):
            rich = base64.b64encode(data[kind]).decode() if isinstance(data[kind], bytes) else str(data[kind])
            if kind == "text/html" and not kept["text/plain"].startswith("<") and _INTERACTIVE.search(rich):
                continue  # without its scripts, it says less than its text does
            cost = len(rich) + (_TAG_COST * rich.count("<") if kind == "text/html" else 0)
            if cost <= self.budget:
                self.budget -= cost
                kept |= _inert(kind, rich) if self._cleans else {kind: rich}
                break
        return {"data": kept, "metadata": {}}

    def display(self, data: dict[str, Any], name: str | None = None, is_update: bool = False) -> None:
        """An update replaces what this cell has shown under that `name`."""
        self._freshen()
        if is_update and name in self._named:
            self._refund(self._named[name])
            self._named[name].update(self._data(data))
        elif not is_update and self.text_left >= 0:
            self.text_left -= 20  # which bounds their number too
            self.items.append({"output_type": "display_data", **self._data(data)})
            if name:
                self._named[name] = self.items[-1]

    def _refund(self, item: dict[str, Any]) -> None:
        self.text_left += len(item["data"]["text/plain"]) + 1
        self.budget += sum(map(len, item["data"].values()))

    def clear(self, at_next_output: bool = False) -> None:
        self._is_stale = at_next_output
        if not at_next_output:
            self.items, self._named, self._kinds = [], {}, set()
            self.budget, self.text_left = self._whole, min(self._whole, _CELL_TEXT)

    def _freshen(self) -> None:
        if self._is_stale:
            self.clear()

    def result(self, data: dict[str, Any]) -> None:
        self._freshen()
        if not self._is_repeat("execute_result") or self.text_left >= 0:
            self.items.append(
                {"output_type": "execute_result", "execution_count": None, **self._data(data, 100)}
            )

    def error(self, name: str, value: str, lines: list[str]) -> None:
        if not self._is_repeat("error"):
            name, value = name[:100], value[:1000]
            shown = [*(str(line)[:200] for line in lines[:6]), f"{name}: {value}"]
            self.items.append({"output_type": "error", "ename": name, "evalue": value, "traceback": shown})

    def _is_repeat(self, kind: str) -> bool:
        had = kind in self._kinds
        self._kinds.add(kind)
        return had

    def replay(self, items: Any) -> None:
        """Take in outputs that came from a student's process, and so could hold anything."""
        self._cleans = True
        try:
            for item in items:
                match item["output_type"]:
                    case "stream":
                        self.stream("stderr" if item["name"] == "stderr" else "stdout", str(item["text"]))
                    case "display_data":
                        self.display(item["data"])
                    case "execute_result":
                        self.result(item["data"])
                    case _:
                        self.error(str(item["ename"]), str(item["evalue"]), item["traceback"][:-1])
        except (TypeError, KeyError, AttributeError):
            self.error("GraderError", "the cell's outputs could not be read", [])


def _inert(kind: str, rich: str) -> dict[str, str]:
    if kind in IMAGES:
        return {kind: rich} if is_base64(rich) else {}
    if kind in ("text/latex", "text/markdown"):
        return {kind: inert_markdown(rich)}
    html = inert_html(rich) if kind == "text/html" else svg_as_image(rich)
    return {"text/html": html} if html else {}
