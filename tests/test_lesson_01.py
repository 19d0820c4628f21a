"""Lesson 01: its solutions against independent methods, and its text against what the notebook computes."""

import nbformat
import numpy as np
import pytest
from lessons import ROOT, run_lesson, solutions

from course_utils import load_penguins

NAME = "01_gradient_descent"
VALUES = ["exploding", "raw_theta", "raw_losses", "losses", "fitted", "curves", "trial_losses"]
VALUES += ["by_calculus", "by_nudging"]


@pytest.fixture(scope="module")
def ours():
    return solutions(NAME)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_lesson(NAME, tmp_path_factory.mktemp(NAME), {name: name for name in VALUES})


def least_squares(data):
    """The best [m, b], and its mean squared error."""
    theta, residual, *_ = np.linalg.lstsq(np.c_[data[:, 0], np.ones(len(data))], data[:, 1])
    return theta, residual[0] / len(data)


def test_the_examples_worked_by_hand(ours):
    data, theta = np.array([[1.0, 2], [2, 7], [3, 9]]), np.array([2.0, 1])
    assert ours.predict(data[:, 0], theta).tolist() == [3, 5, 7]
    assert ours.loss_function(data, theta) == pytest.approx(3)
    assert ours.compute_gradients(data, theta) == pytest.approx([-6, -2])
    moved, losses = ours.gradient_descent(data, theta, 0.1, 1)
    assert [*moved, *losses] == pytest.approx([2.6, 1.2, 1.2])
    assert ours.numerical_gradient(lambda t: t[0] ** 2, np.array([3.0]), 0.1) == pytest.approx([6])
    assert np.concatenate(ours.standardize(np.array([[2.0], [8]])), axis=None).tolist() == [-1, 1, 5, 3]


@pytest.mark.parametrize("seed", range(5))
def test_the_solutions_on_random_data(ours, seed):
    rng = np.random.default_rng(seed)
    data, theta = rng.normal([3, -20], [2, 7], (20 + seed, 2)), rng.normal(size=2)
    nudged = ours.numerical_gradient(lambda t: ours.loss_function(data, t), theta)
    assert ours.compute_gradients(data, theta) == pytest.approx(nudged)
    assert ours.numerical_gradient(lambda t: np.sin(t).sum(), data[:, 0]) == pytest.approx(np.cos(data[:, 0]))

    scaled, mean, std = ours.standardize(data)
    assert scaled.T @ scaled / len(data) == pytest.approx(np.corrcoef(data.T))
    assert scaled * std + mean == pytest.approx(data)

    best, lowest = least_squares(scaled)
    fitted, losses = ours.gradient_descent(scaled, theta, 0.1, 150)
    assert [*fitted, losses[-1]] == pytest.approx([*best, lowest], abs=1e-9)


def test_the_notebook_runs_cleanly_and_draws_every_figure(run):
    assert run.stderr == ""
    assert "waiting for" not in run.text
    assert len(run.figures) == 9
    assert run.values["by_calculus"] == pytest.approx(run.values["by_nudging"])


def test_the_demos_accept_lists_and_a_float32_loss_in_an_array(run, tmp_path):
    notebook = nbformat.read(ROOT / "source" / NAME / f"{NAME}.ipynb", as_version=4)
    for old, new in [
        ("return np.mean(errors**2)", "return np.float32([np.mean(errors**2)])"),
        ("return scaled, mean, std", "return scaled.tolist(), list(mean), tuple(std)"),
    ]:
        (cell,) = (cell for cell in notebook.cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    (tmp_path / NAME).mkdir()
    nbformat.write(notebook, tmp_path / NAME / f"{NAME}.ipynb")
    unusual = run_lesson(NAME, tmp_path / "run", {name: name for name in VALUES}, version=tmp_path)
    assert len(unusual.figures) == len(run.figures)
    for name in ("by_nudging", "fitted"):
        assert unusual.values[name] == pytest.approx(run.values[name], rel=1e-3)


def test_raw_data_diverges_or_crawls(run):
    exploding, crawling = np.array(run.values["exploding"]), run.values["raw_losses"]
    assert exploding[1:] / exploding[:-1] == pytest.approx(50, abs=1)
    assert crawling[-1] == pytest.approx(crawling[9], rel=0.001)
    assert crawling[-1] / least_squares(load_penguins())[1] == pytest.approx(2, abs=0.1)
    assert -3 < run.values["raw_theta"][1] < 0


def test_standardised_data_reaches_the_least_squares_line(run):
    best, lowest = least_squares(load_penguins())
    assert run.values["fitted"] == pytest.approx(best)
    assert best.round().tolist() == [50, -5781]
    assert np.polyval(best, 210) == pytest.approx(4650, abs=5)
    assert lowest < 450**2
    assert run.values["losses"][-1] == pytest.approx(0.24, abs=0.005)


def test_the_three_loss_curves(run):
    slow, healthy, growing = run.values["curves"].values()
    assert (np.diff(slow) < 0).all() and slow[-1] > 10 * healthy[-1]
    assert healthy[-1] == pytest.approx(run.values["losses"][-1], rel=0.001)
    assert (np.diff(growing) > 0).all()


@pytest.mark.parametrize("lr", [0.2, 0.5, 0.85, 1.0, 1.1])
def test_the_answer_on_learning_rates(ours, lr):
    scaled, start = ours.standardize(load_penguins())[0], np.array([-1, 1.5])
    best = least_squares(scaled)[0]
    moved = ours.gradient_descent(scaled, start, lr, 1)[0]
    assert moved - best == pytest.approx((1 - 2 * lr) * (start - best), abs=1e-9)


def test_the_answer_on_other_units(ours, run):
    penguins = load_penguins()
    lowest = least_squares(penguins)[1]
    losses = ours.gradient_descent(penguins / [200, 1], np.zeros(2), 0.1, 100)[1]
    assert (np.diff(losses) < 0).all() and losses[-1] > 2 * lowest
    assert run.values["trial_losses"][-1] == pytest.approx(lowest)
