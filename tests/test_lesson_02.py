"""Lesson 02: its solutions against closed forms, and its text against what the notebook computes."""

import numpy as np
import pytest
from lessons import run_lesson, solutions

from course_utils import load_penguins

NAME = "02_optimizers"
PATHS = {
    "plain": "on_bowl(plain_step, 0.047)",
    "plain, too fast": "on_bowl(plain_step, 0.051)",
    "momentum": "on_bowl(momentum_step, 0.02, [zeros], beta=0.8)",
    "swinging": "on_bowl(momentum_step, 0.02, [zeros])",
    "momentum, fast": "on_bowl(momentum_step, 0.04, [zeros])",
    "Nesterov": "on_bowl(nesterov_step, 0.02, [zeros])",
    "Nesterov, fast": "on_bowl(nesterov_step, 0.04, [zeros])",
    "AdaGrad": "on_bowl(adagrad_step, 0.2, [zeros])",
    "AdaGrad, fast": "on_bowl(adagrad_step, 0.8, [zeros])",
    "RMSProp": "on_bowl(rmsprop_step, 0.2, [zeros])",
    "Adam": "on_bowl(adam_step, 0.2, [zeros, zeros, 0])",
    "Adam, t in a list": "on_bowl(lambda *a: [*(r := adam_step(*a))[:3], [r[3]]], 0.2, [zeros, zeros, 0])",
    "noisy": "on_noisy_bowl([0.04] * 300)",
    "noisy, slow": "on_noisy_bowl([0.004] * 300)",
    "noisy, cosine": "on_noisy_bowl(cosine_schedule(0.04, 300))",
}
VALUES = {
    **{name: name for name in ["slope", "uncorrected", "by_epoch", "first_race", "second_race"]},
    "features": "[centred, scaled]",
    "other_races": "[race(centred, seed) for seed in (1, 2, 3)]",
    "turned": "[[loss(p[-1]) for p in paths.values()] for loss, paths in map(turned, (0, 45))]",
}


@pytest.fixture(scope="module")
def ours():
    return solutions(NAME)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_lesson(NAME, tmp_path_factory.mktemp(NAME), PATHS | VALUES)


@pytest.fixture(scope="module")
def paths(run):
    return {name: np.array(run.values[name]) for name in PATHS}


@pytest.fixture(scope="module")
def losses(paths):
    return {name: path**2 @ [0.5, 20] for name, path in paths.items()}


def test_the_examples_worked_by_hand(ours):
    def toy(theta):
        return theta

    assert ours.plain_step(2, toy, 0.1) == pytest.approx(1.8)
    assert ours.momentum_step(2, 1, toy, 0.1) == pytest.approx((1.71, 2.9))
    assert ours.nesterov_step(2, 1, toy, 0.1) == pytest.approx((1.719, 2.81))
    assert ours.adagrad_step(3, 16, toy, 0.5) == pytest.approx((2.7, 25))
    assert ours.rmsprop_step(5, 15, toy, 0.4) == pytest.approx((4.5, 16))
    assert ours.adam_step(2, 0, 0, 0, toy, 0.1) == pytest.approx((1.9, 0.2, 0.004, 1))
    assert ours.linear_gradient(np.c_[[1, 2, 3], [1, 1, 1]], [2, 7, 9], [2, 1]) == pytest.approx([-6, -2])
    assert ours.cosine_schedule(0.4, 3) == pytest.approx([0.4, 0.3, 0.1])


@pytest.mark.parametrize("seed", range(3))
def test_each_step_is_a_weighted_sum_of_the_gradients_so_far(ours, seed):
    history = np.random.default_rng(seed).normal(size=(12, 3))
    zero, ages, last = np.zeros(3), np.arange(12)[::-1], history[-1]

    def last_move(step, *memory):
        for g in history:
            moved, *memory = step(zero, *memory, lambda _, g=g: g, 1)
        return -moved

    assert last_move(ours.momentum_step, zero) == pytest.approx(0.9**ages @ history)
    assert last_move(ours.adagrad_step, zero) == pytest.approx(last / np.linalg.norm(history, axis=0))
    assert last_move(ours.rmsprop_step, zero) == pytest.approx(last / np.sqrt(0.1 * 0.9**ages @ history**2))
    mean, square = np.average(history, 0, 0.9**ages), np.average(history**2, 0, 0.999**ages)
    assert last_move(ours.adam_step, zero, zero, 0) == pytest.approx(mean / np.sqrt(square))


def test_nesterov_is_a_plain_step_from_an_extrapolated_point(paths):
    path = paths["Nesterov"]
    ahead = path[1:-1] + 0.9 * (path[1:-1] - path[:-2])
    assert path[2:] == pytest.approx(ahead - 0.02 * ahead * [1, 40])


@pytest.mark.parametrize("seed", range(3))
def test_an_epoch_of_batch_gradients_adds_up_to_the_finite_difference(ours, seed):
    rng = np.random.default_rng(seed)
    X, y, theta = rng.normal(size=(23, 4)), rng.normal(size=23), rng.normal(size=4)
    batches = ours.make_minibatches(X, y, 5, rng)
    assert [len(targets) for _, targets in batches] == [5, 5, 5, 5, 3]
    total = sum(len(targets) * ours.linear_gradient(rows, targets, theta) for rows, targets in batches)
    up, down = ([np.sum((X @ (theta + h * unit) - y) ** 2) for unit in np.eye(4)] for h in (0.5, -0.5))
    assert total == pytest.approx(np.subtract(up, down))


def test_the_notebook_runs_cleanly_and_draws_every_figure(run):
    assert run.stderr == ""
    assert "waiting for" not in run.text
    assert len(run.figures) == 15


def test_momentum_cures_the_zigzag_and_nesterov_the_swings(run, paths, losses):
    assert (paths["plain"][1:, 1] * paths["plain"][:-1, 1] < 0).all()
    assert losses["plain, too fast"][-1] > losses["plain"][0]
    assert losses["momentum"][-1] < losses["plain"][-1] / 10_000
    assert (np.diff(losses["momentum"]) > 0).any()
    assert np.diff(run.values["slope"], axis=0)[-1] == pytest.approx(-0.02 / (1 - 0.9))
    assert abs(paths["Nesterov"][6:, 1]).max() < 0.01 < 0.25 < abs(paths["swinging"][15:, 1]).max()
    assert losses["momentum, fast"][-1] < 0.01 and losses["Nesterov, fast"][-1] > 1e6


def test_adagrad_stalls_rmsprop_rattles_and_adam_settles(run, paths, losses):
    assert paths["AdaGrad"][1] - paths["AdaGrad"][0] == pytest.approx([0.2, -0.2])
    assert losses["AdaGrad"][-1] > 0.5 and losses["AdaGrad, fast"][-1] < 1e-8
    assert losses["RMSProp"].min() < 1e-4 and losses["RMSProp"][-30:].mean() > 0.03
    assert losses["Adam"][-10:].mean() < 0.001
    assert max(run.values["uncorrected"]) == pytest.approx(6.5, abs=0.1)


def test_the_demos_accept_a_count_in_a_list(paths):
    assert paths["Adam, t in a list"] == pytest.approx(paths["Adam"])


def test_turning_the_bowl_slows_adagrad_but_not_momentum(run):
    (momentum, adagrad), (turned_momentum, turned_adagrad) = run.values["turned"]
    assert turned_momentum == pytest.approx(momentum, rel=1e-4)
    assert turned_adagrad > 1e6 * adagrad


def test_shuffling_and_the_schedule_help(run, losses):
    whole, in_order, shuffled = run.values["by_epoch"].values()
    assert in_order[2] < whole[2] / 10
    assert in_order[-1] == pytest.approx(in_order[-3], rel=0.05)
    assert np.median(shuffled[-10:]) < in_order[-1] / 10
    assert (np.diff(shuffled[-10:]) > 0).sum() >= 2
    constant, slow, cosine = (losses[name][-50:].mean() for name in PATHS if name.startswith("noisy"))
    assert cosine < min(constant, slow) / 5


def test_the_condition_numbers(run):
    raw = np.c_[load_penguins()[:, 0], np.ones(342)]
    conditions = [np.linalg.cond(X) ** 2 for X in [raw, *run.values["features"]]]
    assert conditions == pytest.approx([8e6, 200, 9], rel=0.1)
    _, depth, flipper, _ = np.std(run.values["features"][0], axis=0)
    assert flipper / depth == pytest.approx(7, abs=0.2)


def test_the_races(run):
    orders = []
    for race in [run.values["first_race"], *run.values["other_races"]]:
        plain, *others = (curve[-1] for curve in race.values())
        assert plain > 1 and max(others) < 0.01
        orders.append(tuple(np.argsort(others)))
    assert len(set(orders)) > 1
    assert sum(order[0] == 2 for order in orders) >= 2  # AdaGrad often wins
    assert max(curve[-1] for curve in run.values["second_race"].values()) < 0.001
