"""A cell's outputs, cut as they stream. Only text and PNG images are kept, so nothing in them can run."""

import re
from typing import Any

_CELL_TEXT = 50_000
_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
_CUT = "\n[The rest of this output was cut.]\n"


def is_base64(data: Any) -> bool:
    return isinstance(data, str) and bool(_BASE64.fullmatch(data))


class Outputs:
    """Errors, results and the first of stderr decide the score, so those are kept even past the budget."""

    def __init__(self, budget: int):
        self.items: list[dict[str, Any]] = []
        self.budget, self.text_left = budget, min(budget, _CELL_TEXT)
        self._kinds: set[str] = set()

    def _take(self, text: str, at_least: int = 0) -> str:
        room = max(self.text_left, at_least)
        kept = text if len(text) <= room else text[:room] + _CUT
        self.text_left -= len(kept) + 1
        self.budget -= len(kept)
        return kept

    def stream(self, name: str, text: str) -> None:
        if not text or (self._is_repeat(name) and self.text_left < 0):
            return
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"] += self._take(text)
        else:
            self.items.append({"output_type": "stream", "name": name, "text": self._take(text)})

    def _data(self, data: dict[str, Any], at_least: int = 0) -> dict[str, Any]:
        kept = {"text/plain": self._take(str(data.get("text/plain", "")), at_least) or " "}
        if is_base64(image := data.get("image/png", "")) and len(image) <= self.budget:
            self.budget -= len(image)
            kept["image/png"] = image
        return {"data": kept, "metadata": {}}

    def display(self, data: dict[str, Any]) -> None:
        if self.text_left >= 0:
            self.text_left -= 20  # which bounds their number too
            self.items.append({"output_type": "display_data", **self._data(data)})

    def result(self, data: dict[str, Any]) -> None:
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
