"""A mark that rests on rubric items is worth what those items are worth now."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from course_utils.record.facts import Item, Mark


@dataclass(frozen=True)
class Rubric:
    """A fact. Of a question's rubrics, the latest holds."""

    question: str
    points: float  # the question's, when the items were given theirs
    items: tuple[Item, ...] = ()
    from_full: bool = False  # whether the items count from full marks, and not from 0
    marker: str = ""

    def out_of(self, points: float) -> "Rubric":
        """Items keep their share of a question whose points have changed."""
        if points == self.points:
            return self
        scale = points / self.points if self.points else 1
        items = tuple(replace(item, points=round(item.points * scale, 6)) for item in self.items)
        return replace(self, points=points, items=items)

    def give(self, mark: Mark, ids: Collection[str], base: float | None = None) -> Mark:
        """`mark`, made of these items and `base`. With neither, it is no mark: a removed item leaves no 0."""
        items = tuple(item for item in self.out_of(mark.points).items if item.id in ids)
        if not items:
            return replace(mark, items=(), base=0.0, score=base)
        score = min(max(self._total(items, mark.points) + (base or 0), 0.0), mark.points)
        return replace(mark, items=items, base=base or 0.0, score=round(score, 6))

    def renew(self, mark: Mark) -> Mark:
        if not mark.items:
            return mark
        renewed = self.give(mark, [item.id for item in mark.items], mark.base)
        return renewed if renewed.items else replace(renewed, score=None)

    def attach(self, mark: Mark, ids: Collection[str]) -> Mark:
        """`mark`, with these items and the score that it has."""
        items = self.give(mark, ids).items
        if mark.score is None or not items:
            return mark
        return self.give(mark, ids, round(mark.score - self._total(items, mark.points), 6))

    def _total(self, items: tuple[Item, ...], points: float) -> float:
        return (points if self.from_full else 0) + sum(item.points for item in items)
