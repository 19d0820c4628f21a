"""Lesson 03: its solutions are right by independent means, and its notebook bears out its text."""

import numpy as np
import pytest
from lessons import run_lesson, solutions

from course_utils import get_dict
from course_utils.errors import CourseError
from course_utils.toolkit.inspection import compare_slopes, show_neighbours

NAME = "03_word_embeddings"
VALUES = (
    "baselines trials trained_cost curve slopes guesses neighbours_before neighbours_after components counts"
)


@pytest.fixture(scope="module")
def ours():
    return solutions(NAME)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    values = {name: name for name in VALUES.split()}
    values["zero_gradients"] = "[np.abs(g).max() for g in zero_gradients]"
    values["sizes"] = "[V, len(data), len(training_words), len(plays)]"
    values["expected_words"] = "sum(len(tokenize(text)) for text in plays.values()) - len(held_out_words)"
    return run_lesson(NAME, tmp_path_factory.mktemp(NAME), values)


def test_known_values(ours):
    assert ours.softmax([[1, 2, 3], [1, 1, 1]])[0] == pytest.approx([0.5, 0.73105858, 0.88079708])
    random = np.random.RandomState(1)
    parameters = [random.rand(*shape) for shape in [(2, 3), (3, 2), (2, 1), (3, 1)]]
    z, _ = ours.forward_prop(np.array([[0], [1], [0]]), *parameters)
    assert z.ravel() == pytest.approx([0.55379268, 1.58960774, 1.50722933])


def test_the_examples_worked_by_hand(ours):
    x, y = np.array([[0.5], [0.5], [0]]), np.array([[1], [0], [0]])
    parameters = [np.array(p) for p in ([[1, 3, 0], [-2, -2, 5]], [[1, 4], [0, 2], [-1, 3]])]
    parameters += [np.array([[0], [1]]), np.array([[0], [1], [0]])]
    z, h = ours.forward_prop(x, *parameters)
    assert (z.ravel().tolist(), h.ravel().tolist()) == ([2, 1, -2], [2, 0])
    *_, delta1, delta2 = ours.back_prop(x, ours.softmax(z), y, h, *parameters, 1)
    assert delta2.ravel().round(2).tolist() == [-0.28, 0.27, 0.01]
    assert (parameters[1].T @ delta2).ravel().round(2).tolist() == [-0.29, -0.54]
    assert delta1.ravel().round(2).tolist() == [-0.29, 0]
    assert ours.softmax(np.array([[1002], [1001]])).ravel().round(2).tolist() == [0.73, 0.27]
    assert ours.compute_cost(np.eye(2), np.array([[0.5, 0.75], [0.5, 0.25]]), 2).round(2) == 1.04


@pytest.mark.parametrize("seed", range(5))
def test_back_prop_equals_finite_differences_in_every_entry(ours, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.dirichlet(np.ones(6), 4).T, np.eye(6)[:, rng.integers(6, size=4)]
    parameters = [rng.normal(size=shape) for shape in [(3, 6), (6, 3), (3, 1), (6, 1)]]
    z, h = ours.forward_prop(x, *parameters)
    gradients = ours.back_prop(x, ours.softmax(z), y, h, *parameters, 4)
    for array, gradient in zip(parameters, gradients, strict=True):
        for index, value in np.ndenumerate(array.copy()):
            costs = []
            for array[index] in (value + 1e-6, value - 1e-6, value):
                costs.append(ours.compute_cost(y, ours.softmax(ours.forward_prop(x, *parameters)[0]), 4))
            assert gradient[index] == pytest.approx((costs[0] - costs[1]) / 2e-6, abs=1e-7)


def test_from_all_zeros_only_the_word_frequencies_are_learnt(ours, monkeypatch):
    def zeros(N, V):
        return [np.zeros(shape) for shape in [(N, V), (V, N), (N, 1), (V, 1)]]

    monkeypatch.setitem(ours.gradient_descent.__globals__, "initialize_model", zeros)
    data = list("aabc" * 3)
    *others, b2 = ours.gradient_descent(data, get_dict(data)[0], 2, 3, 200)
    assert not any(array.any() for array in others)
    assert ours.softmax(b2).ravel() == pytest.approx([0.5, 0.25, 0.25])


def test_compare_slopes_shows_up_a_wrong_gradient():
    a, b = np.array([1.0, -2]), np.array([3.0])
    slopes = compare_slopes(lambda a, b: a @ a + b**2, {"a": a, "b": b}, [2 * a, b])
    assert slopes["a"][0] == pytest.approx(slopes["a"][1])
    assert slopes["b"][0] == pytest.approx(2 * slopes["b"][1])


def test_neighbours_come_nearest_first_from_the_given_words():
    points, words = np.array([[0.0], [5], [1], [0.1]]), {"a": 0, "b": 1, "c": 2}
    assert show_neighbours("", points, words, ["a"]) == {"a": ["c", "b"]}
    with pytest.raises(CourseError, match="'King' is not among the 3 words"):
        show_neighbours("", points, words, ["King"])


def test_the_notebook_runs_cleanly(run):
    assert not run.stderr
    assert "waiting for" not in run.text
    assert len(run.figures) == 6


def test_the_text_describes_the_corpus(run):
    V, kept, words, plays = run.values["sizes"]
    counts = list(run.values["counts"].values())
    assert (V, plays, round(len(counts), -3)) == (1000, 38, 25_000)
    assert words == run.values["expected_words"]
    assert counts.count(1) > 9000
    shares = np.cumsum(sorted(counts, reverse=True)) / sum(counts)
    assert shares[99] > 0.5 and round(shares[999], 1) == 0.8
    assert 1.5 < 16_000 * 64 / kept < 1.75


def test_the_network_beats_word_frequencies_on_held_out_plays(run):
    baselines, curve = run.values["baselines"], run.values["curve"]
    assert baselines["equal odds"] == pytest.approx(np.log(1000))
    assert baselines["untrained"] > baselines["equal odds"] > baselines["word frequencies"]
    assert run.values["trained_cost"] < baselines["word frequencies"] - 0.4
    assert curve["100"] > baselines["word frequencies"] > curve["3000"] > curve["16000"] + 0.1


def test_the_gradients_are_as_the_text_says(run):
    for measured, predicted in run.values["slopes"].values():
        assert measured == pytest.approx(predicted, rel=1e-4)
    assert [largest > 0 for largest in run.values["zero_gradients"]] == [False, False, False, True]


def test_a_small_rate_crawls_and_a_large_one_kills_the_units(run):
    small, good, large = run.values["trials"].values()
    assert small[0] > good[0] + 0.2
    assert good[1] >= 40
    assert large[1] <= 2
    assert large[0] == pytest.approx(run.values["baselines"]["word frequencies"], abs=0.2)


def test_guesses_and_neighbours_are_sensible(run):
    for phrase, guesses in run.values["guesses"].items():
        assert phrase.split()[2] in guesses
    sensible = {"shall": "will must", "father": "brother", "my": "thy your", "he": "she", "king": "duke"}
    for word, expected in sensible.items():
        assert set(expected.split()) <= set(run.values["neighbours_after"][word])
        assert not set(expected.split()) & set(run.values["neighbours_before"][word])


def test_training_parts_the_groups_along_the_first_two_components(run):
    def share_between_groups(points):
        groups = np.split(points, [12, 18])  # nouns, helping verbs, possessives
        return 1 - sum(len(g) * g.var(axis=0).sum() for g in groups) / (
            len(points) * points.var(axis=0).sum()
        )

    before, after = map(np.array, run.values["components"].values())
    assert share_between_groups(before[:, :2]) < 0.4
    assert share_between_groups(after[:, :2]) > 0.9
    assert 0.4 < after[:, :2].var(axis=0).sum() / after.var(axis=0).sum() < 0.65
    assert after[:12, 2:4].var(axis=0).sum() > 2 * after[:12, :2].var(axis=0).sum()
