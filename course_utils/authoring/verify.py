"""Proving a lesson's checks: right answers pass, and wrong ones fail under their own names."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from course_utils.authoring.advice import suggestions
from course_utils.authoring.build import PUBLIC, builder
from course_utils.authoring.faults import faults_in
from course_utils.authoring.lesson import Lesson, load_lesson
from course_utils.authoring.mutants import mutants
from course_utils.authoring.proof import ASSERTS, Proof
from course_utils.authoring.shortcuts import shortcuts_that_pass
from course_utils.authoring.variant import Variant
from course_utils.authoring.workers import Died, in_workers
from course_utils.errors import CourseError, did_you_mean
from course_utils.judge.diagnose import diagnose
from course_utils.judge.explain import explain
from course_utils.judge.invoke import variables_read
from course_utils.judge.local import SECONDS
from course_utils.judge.rules import Breach, find_breach
from course_utils.judge.suite import Checks, Suite
from course_utils.judge.verdict import judge, passes
from course_utils.notebook.questions import checked_by

SAMPLE = 100  # draws in the separate sample that decides whether a mutant is equivalent
FEWER = {"figures": 25, "tables": 8}  # these are slow, so they get one seed in so many
_PUBLIC = "the public cases"


def verify_lessons(folders: Iterable[Path], seeds: int, only: str | None = None) -> Iterator[Proof]:
    every = [(folder, name) for folder in folders for name in _to_prove(load_lesson(folder))]
    jobs = [(folder, name) for folder, name in every if only in (None, name)]
    if not jobs:
        advice = did_you_mean(only or "", [name for _, name in every])
        called = f" called {only!r}" if only else ""
        raise CourseError(f"There is no exercise{called} to verify.{advice}")
    proofs = in_workers(_verify, [(folder, name, seeds) for folder, name in jobs])
    for proof, (folder, name) in zip(proofs, jobs, strict=True):
        if isinstance(proof, Died):
            fault = (
                f"its process ended with the exit code {proof.exit_code}: "
                "an answer or a mutant crashed Python, ended it, or ran out of memory"
            )
            proof = Proof(folder.name, name, faults=[fault])
        yield proof


def _to_prove(lesson: Lesson) -> list[str]:
    has_asserts = any(cell.is_test and not checked_by(cell) for cell in lesson.cells)
    return [*lesson.exercises, ASSERTS] if has_asserts else list(lesson.exercises)


_load = cache(load_lesson)


def _verify(folder: Path, name: str, seeds: int) -> Proof:
    with threadpool_limits(1):
        return (
            verify_asserts(_load(folder)) if name == ASSERTS else verify_exercise(_load(folder), name, seeds)
        )


def verify_asserts(lesson: Lesson) -> Proof:
    proof = Proof(lesson.name, ASSERTS)
    namespace: dict[str, Any] = {}
    for cell in lesson.run_down(namespace):
        if cell.is_test and not checked_by(cell):
            try:
                with lesson.running():
                    lesson.run(cell, namespace)
                proof.right += 1
            except CourseError as error:
                proof.faults.append(str(error))
    return proof


def verify_exercise(lesson: Lesson, name: str, seeds: int) -> Proof:
    exercise, make = lesson.exercises[name], builder(lesson, name)
    proof = Proof(lesson.name, name)
    public, first = make.checks(PUBLIC), make.checks("verify 0")
    proof.suggestions = [f"{exercise.where}: {one}" for one in suggestions(make, public, first)]
    if _requests(public) != _requests(make.checks(PUBLIC, with_mistakes=False)):
        proof.faults.append(f"{exercise.where}: the cases differ for one seed; draw them from `rng` alone")
    is_fixed = make.is_fixed
    fewer = FEWER["figures"] if public.plots else FEWER["tables"] if "'pandas':" in _requests(first) else 1
    count = 1 if is_fixed else max(seeds // fewer, min(seeds, 2))
    proof.seeds, proof.has_fewer_seeds = 0 if is_fixed else count, count < seeds and not is_fixed
    suites = {_PUBLIC: public, "hidden seed 0": first}
    suites |= {f"hidden seed {seed}": make.checks(f"verify {seed}") for seed in range(1, count)}
    # Where the hidden cases ask more than the public ones, it is they that must catch a wrong answer.
    asks_more = public.is_sealed or any(case.hidden for case in first.cases)
    telling = {seed: checks for seed, checks in suites.items() if not (asks_more and seed == _PUBLIC)}
    with lesson.running():
        _prove_stub(proof, lesson, public)
        _prove_right(proof, lesson, suites)
        _prove_mistakes(proof, lesson, telling)
        if not public.is_sealed:
            sample = [make.checks(f"sample {n}", False) for n in range(0 if is_fixed else SAMPLE // fewer)]
            gaps = [*_surviving_mutants(proof, lesson, telling, sample)]
            gaps += shortcuts_that_pass(lesson, name, list(telling.values()))
            is_draft = not (exercise.wrong_answers or exercise.right_answers)
            (proof.gaps if is_draft else proof.faults).extend(gaps)
    return proof


def _requests(checks: Checks) -> str:
    return repr([case.request for case in checks.cases])


def stub_of(solution: str) -> str:
    """What nbgrader leaves of an answer cell."""
    from nbformat.v4 import new_code_cell
    from nbgrader.preprocessors import ClearSolutions

    cell = new_code_cell(solution, metadata={"nbgrader": {"solution": True}})
    return str(ClearSolutions().preprocess_cell(cell, {"language": "python"}, 0)[0].source)


def _prove_stub(proof: Proof, lesson: Lesson, public: Checks) -> None:
    name, stub = proof.name, stub_of(lesson.solution(proof.name))
    place = lesson.place_of(name)
    if public.kind == "function" and f"def {name}(" not in stub:
        proof.faults.append(f"{place}: the stub has no `def`: put BEGIN and END SOLUTION around the body")
        return
    try:
        result = explain(judge(public, Variant(lesson, name, stub)))
    except NotImplementedError:  # the whole class is left to the student
        return
    except Exception as error:
        proof.faults.append(f"{place}: the stub does not run: {type(error).__name__}: {error}")
        return
    if result.state != "not_attempted":
        proof.faults.append(
            f"{place}: the stub is not seen as unattempted: each case must reach some of the hidden solution"
        )


def _breach(lesson: Lesson, checks: Checks, source: str) -> Breach | None:
    if not checks.has_rules:
        return None
    sources = [source if one == lesson.solution(checks.name) else one for one in lesson.program]
    kinds = {name: replace(checks, kind="value") for name in lesson.values}
    suite = Suite(lesson.name, kinds | {checks.name: checks}, lesson.given)
    return find_breach(suite, checks.name, sources, lambda _module: None)


def _prove_right(proof: Proof, lesson: Lesson, suites: dict[str, Checks]) -> None:
    exercise, solution = lesson.exercises[proof.name], lesson.solution(proof.name)
    answers = [(exercise.where, "the solution", solution)]
    answers += [(answer.where, answer.label, answer.code(solution)) for answer in exercise.right_answers]
    for where, label, source in answers:
        proof.right += 1
        with faults_in(where):
            variant = Variant(lesson, proof.name, source, SECONDS)
        if breach := _breach(lesson, suites[_PUBLIC], source):
            proof.faults.append(f"{where}: {label} breaks a rule: it uses {breach.what}, in `{breach.line}`")
        for seed, checks in suites.items():
            if not (verdict := judge(checks, variant)).passed:
                wrong = explain(verdict).wrong
                if checks.kind == "value" and seed != _PUBLIC and verdict.outcomes[0].kind == "returned":
                    part, got = verdict.wrong[0][0], checks.parts(verdict.outcomes[0].value) or {}
                    wrong = str(checks.difference(got.get(part), checks.expected_parts[0][part], proof.name))
                proof.faults.append(f"{where}: {label} fails on {seed}: {wrong}")
                break


def _prove_mistakes(proof: Proof, lesson: Lesson, suites: dict[str, Checks]) -> None:
    exercise = lesson.exercises[proof.name]
    proof.mistakes = len({answer.label for answer in exercise.wrong_answers})
    for answer in exercise.wrong_answers:
        with faults_in(answer.where):
            variant = Variant(lesson, proof.name, source := answer.code(lesson.solution(proof.name)))
        variables = variables_read(variant.function, variant.namespace)
        for seed, checks in suites.items():
            if breach := _breach(lesson, checks, source):
                if breach.mistake != answer.label:
                    proof.faults.append(f"{answer.where}: {answer.label} is taken for {breach.mistake}")
                break
            verdict = judge(checks, variant)
            if verdict.passed:
                proof.faults.append(f"{answer.where}: the mistake {answer.label} passes on {seed}")
                break
            if (named := diagnose(verdict, variables)[0]) != answer.label:
                proof.faults.append(f"{answer.where}: {answer.label} is taken for {named} on {seed}")
                break


def _surviving_mutants(
    proof: Proof, lesson: Lesson, suites: dict[str, Checks], sample: list[Checks]
) -> Iterator[str]:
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
            yield (
                f"a mutant behaves differently, yet passes {len(passed)} of {len(suites)} sets of cases, "
                f"such as {passed[0]}: {mutant.change}"
            )
    if proof.equivalent and not sample:  # with cases that never change, nothing shows that they are harmless
        changes = "; ".join(proof.equivalent[:3])
        proof.suggestions.append(
            f"add a case for any of these changes that is a mistake, as each passes: {changes}"
        )
