"""What `course verify` found out about one exercise, and how that is told."""

from dataclasses import dataclass, field

ASSERTS = "assert cells"  # the name of the one proof for all of them


@dataclass
class Proof:
    lesson: str
    name: str
    right: int = 0
    mistakes: int = 0
    caught: int = 0
    survived: int = 0
    equivalent: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # wrong answers that pass, while the exercise is a draft
    suggestions: list[str] = field(default_factory=list)
    fewer_seeds: int = 0  # how many were tried, if not all that were asked for

    def describe(self, verbose: bool) -> str:
        state = "FAIL" if self.faults else "weak" if self.gaps else "ok  "
        head = (
            f"{state} {self.lesson}/{self.name}: {self.right} right answers, "
            f"{self.mistakes} mistakes, {self.caught} mutants caught, {len(self.equivalent)} equivalent"
        )
        if self.fewer_seeds:
            head += f", on {self.fewer_seeds} seeds"
        if self.name == ASSERTS:
            head = f"{head.partition(':')[0]}: the solutions pass {self.right}"
        advice = [f"suggestion: {one}" for one in (*self.gaps, *self.suggestions)]
        listed = [f"equivalent: {change}" for change in self.equivalent] if verbose else []
        return "\n       ".join([head, *self.faults, *advice, *listed])


def summary(proofs: list[Proof], seeds: int) -> str:
    exercises = [proof for proof in proofs if proof.name != ASSERTS]

    def total(attribute: str) -> int:
        values = [getattr(proof, attribute) for proof in (proofs if attribute == "faults" else exercises)]
        return sum(len(value) if isinstance(value, list) else value for value in values)

    return (
        f"{len(exercises)} exercises on {seeds} hidden seeds: {total('right')} right answers, "
        f"{total('mistakes')} known mistakes; mutants: {total('caught')} caught, "
        f"{total('equivalent')} equivalent, {total('survived')} survived; {total('faults')} faults."
    )
