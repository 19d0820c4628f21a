"""What `course verify` found out about one exercise, and how that is told."""

from dataclasses import dataclass, field

from course_utils.wording import counted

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
    seeds: int = 0  # how many hidden seeds were tried; 0 if the cases never change
    has_fewer_seeds: bool = False  # than were asked for

    def describe(self, verbose: bool) -> str:
        state = "FAIL" if self.faults else "weak" if self.gaps else "ok  "
        head = (
            f"{state} {self.lesson}/{self.name}: {counted(self.right, 'right answer')}, "
            f"{counted(self.mistakes, 'mistake')}, {counted(self.caught, 'mutant')} caught, "
            f"{len(self.equivalent)} equivalent"
        )
        if self.has_fewer_seeds:
            head += f", on {counted(self.seeds, 'seed')}"
        if self.name == ASSERTS:
            head = f"{head.partition(':')[0]}: the solutions pass {self.right}"
        advice = [f"suggestion: {one}" for one in (*self.gaps, *self.suggestions)]
        listed = [f"equivalent: {change}" for change in self.equivalent] if verbose else []
        return "\n       ".join([head, *self.faults, *advice, *listed])


def summary(proofs: list[Proof]) -> str:
    exercises = [proof for proof in proofs if proof.name != ASSERTS]

    def total(attribute: str) -> int:
        values = [getattr(proof, attribute) for proof in (proofs if attribute == "faults" else exercises)]
        return sum(len(value) if isinstance(value, list) else value for value in values)

    counts = sorted({proof.seeds for proof in exercises} - {0})
    fewest = f"{counts[0]} to " if counts[1:] else ""
    seeds = f" on {fewest}{counted(counts[-1], 'hidden seed')}" if counts else ""
    return (
        f"{counted(len(exercises), 'exercise')}{seeds}: {counted(total('right'), 'right answer')}, "
        f"{counted(total('mistakes'), 'known mistake')}; mutants: {total('caught')} caught, "
        f"{total('equivalent')} equivalent, {total('survived')} survived; "
        f"{counted(total('faults'), 'fault')}."
    )
