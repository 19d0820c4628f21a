"""Proving a lesson's checks: right answers pass, and wrong ones fail under their own names."""

from collections.abc import Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from course_utils.authoring.build import PUBLIC, Variant, builder
from course_utils.authoring.lesson import Lesson, faults_in, load_lesson
from course_utils.authoring.mutants import mutants
from course_utils.authoring.shortcuts import shortcuts_that_pass
from course_utils.authoring.workers import Died, in_workers
from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.diagnose import diagnose
from course_utils.judge.explain import explain
from course_utils.judge.invoke import variables_read
from course_utils.judge.local import SECONDS, quietly
from course_utils.judge.suite import Checks
from course_utils.judge.verdict import judge, passes

SAMPLE = 100  # draws in the separate sample that decides whether a mutant is equivalent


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

    def describe(self, verbose: bool) -> str:
        head = (
            f"{'FAIL' if self.faults else 'ok  '} {self.lesson}/{self.name}: {self.right} right answers, "
            f"{self.mistakes} mistakes, {self.caught} mutants caught, {len(self.equivalent)} equivalent"
        )
        listed = [f"equivalent: {change}" for change in self.equivalent] if verbose else []
        return "\n       ".join([head, *self.faults, *listed])


def summary(proofs: list[Proof], seeds: int) -> str:
    def total(attribute: str) -> int:
        values = [getattr(proof, attribute) for proof in proofs]
        return sum(len(value) if isinstance(value, list) else value for value in values)

    return (
        f"{len(proofs)} exercises on {seeds} hidden seeds: {total('right')} right answers, "
        f"{total('mistakes')} known mistakes; mutants: {total('caught')} caught, "
        f"{total('equivalent')} equivalent, {total('survived')} survived; {total('faults')} faults."
    )


def verify_lessons(folders: Iterable[Path], seeds: int, only: str | None = None) -> Iterator[Proof]:
    every = [(folder, name) for folder in folders for name in load_lesson(folder).exercises]
    jobs = [(folder, name) for folder, name in every if only in (None, name)]
    if not jobs:
        advice = did_you_mean(only or "", [name for _, name in every])
        raise CourseError(f"There is no exercise {f'called {only!r} ' * bool(only)}to verify.{advice}")
    proofs = in_workers(_verify, [(folder, name, seeds) for folder, name in jobs])
    for proof, (folder, name) in zip(proofs, jobs, strict=True):
        if isinstance(proof, Died):
            fault = (
                f"its process ended with the exit code {proof.exit_code}: "
                "an answer or a mutant crashed Python, ended it, or ran out of memory"
            )
            proof = Proof(folder.name, name, faults=[fault])
        yield proof


_load = cache(load_lesson)


def _verify(folder: Path, name: str, seeds: int) -> Proof:
    with threadpool_limits(1):
        return verify_exercise(_load(folder), name, seeds)


def verify_exercise(lesson: Lesson, name: str, seeds: int) -> Proof:
    exercise, make = lesson.exercises[name], builder(lesson, name)
    proof = Proof(lesson.name, name)
    if not 2 <= len(exercise.hints) <= 3:
        proof.faults.append(f"{exercise.where}: give two or three hints")
    if len({answer.source for answer in exercise.right_answers}) < 3:
        proof.faults.append(f"{exercise.where}: give at least three other right answers, all different")
    if not exercise.wrong_answers:
        proof.faults.append(f"{exercise.where}: give at least one known mistake")
    suites = {"the public cases": make.checks(PUBLIC)}
    suites |= {f"hidden seed {seed}": make.checks(f"verify {seed}") for seed in range(seeds)}
    sample = [make.checks(f"sample {seed}", with_mistakes=False) for seed in range(SAMPLE)]
    drawn = (suites["the public cases"].cases, make.checks(PUBLIC, with_mistakes=False).cases)
    if len({repr([case.request for case in cases]) for cases in drawn}) > 1:
        proof.faults.append(f"{exercise.where}: the cases differ for one seed; draw them from `rng` alone")
    with quietly(), chdir(lesson.folder):
        _prove_stub(proof, lesson, suites["the public cases"])
        _prove_right(proof, lesson, suites)
        _prove_mistakes(proof, lesson, suites)
        _prove_mutants(proof, lesson, suites, sample)
        proof.faults += shortcuts_that_pass(lesson, name, list(suites.values()))
    return proof


def stub_of(solution: str) -> str:
    """What nbgrader leaves of an answer cell."""
    from nbformat.v4 import new_code_cell
    from nbgrader.preprocessors import ClearSolutions

    cell = new_code_cell(solution, metadata={"nbgrader": {"solution": True}})
    return str(ClearSolutions().preprocess_cell(cell, {"language": "python"}, 0)[0].source)


def _prove_stub(proof: Proof, lesson: Lesson, public: Checks) -> None:
    solution = lesson.solution(proof.name)
    stub = stub_of(solution)
    if f"def {proof.name}(" not in stub:
        proof.faults.append("the stub has no `def`: put BEGIN and END SOLUTION around the function's body")
    elif explain(judge(public, Variant(lesson, proof.name, stub))).state != "not_attempted":
        proof.faults.append("the stub is not seen as unattempted")


def _prove_right(proof: Proof, lesson: Lesson, suites: dict[str, Checks]) -> None:
    exercise = lesson.exercises[proof.name]
    answers = [(exercise.where, "the solution", lesson.solution(proof.name))]
    answers += [(answer.where, answer.label, answer.source) for answer in exercise.right_answers]
    for where, label, source in answers:
        proof.right += 1
        with faults_in(where):
            variant = Variant(lesson, proof.name, source, SECONDS)
        for seed, checks in suites.items():
            if not (verdict := judge(checks, variant)).passed:
                proof.faults.append(f"{where}: {label} fails on {seed}: {explain(verdict).wrong}")
                break


def _prove_mistakes(proof: Proof, lesson: Lesson, suites: dict[str, Checks]) -> None:
    exercise = lesson.exercises[proof.name]
    proof.mistakes = len({answer.label for answer in exercise.wrong_answers})
    for answer in exercise.wrong_answers:
        with faults_in(answer.where):
            variant = Variant(lesson, proof.name, answer.code(lesson.solution(proof.name)))
        variables = variables_read(variant.function, variant.namespace)
        for seed, checks in suites.items():
            verdict = judge(checks, variant)
            if verdict.passed:
                proof.faults.append(f"{answer.where}: the mistake {answer.label} passes on {seed}")
                break
            if (named := diagnose(verdict, variables)[0]) != answer.label:
                proof.faults.append(f"{answer.where}: {answer.label} is taken for {named} on {seed}")
                break


def _prove_mutants(proof: Proof, lesson: Lesson, suites: dict[str, Checks], sample: list[Checks]) -> None:
    for mutant in mutants(lesson.solution(proof.name)):
        try:
            variant = Variant(lesson, proof.name, mutant.source)
        except Exception:  # it does not even load, so no student could hand it in unawares
            continue
        passed = [seed for seed, checks in suites.items() if passes(checks, variant)]
        if not passed:
            proof.caught += 1
        elif len(passed) == len(suites) and all(passes(checks, variant) for checks in sample):
            proof.equivalent.append(mutant.change)
        else:
            proof.survived += 1
            proof.faults.append(
                f"a mutant behaves differently, yet passes {len(passed)} of {len(suites)} sets of cases, "
                f"such as {passed[0]}: {mutant.change}"
            )
