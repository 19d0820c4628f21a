"""Lesson 04: its solutions are right by independent means, and its notebook bears out its text."""

import re
from decimal import Decimal, localcontext

import nbformat
import numpy as np
import pytest
from lessons import ROOT, run_lesson, solutions

from course_utils import get_dict, get_windows, progress_bar

NAME = "04_negative_sampling"
VALUES = "V repeats slopes outcomes cbow_neighbours skipgram_neighbours lazy_neighbours"
SENSIBLE = {
    "father": "mother brother son daughter wife sister uncle husband",
    "sword": "dagger knife weapon rapier axe",
    "france": "england ireland scotland britain burgundy realm",
    "three": "two four five six seven eight nine ten",
    "wine": "sack cup drink meat",
    "sun": "moon stars star sky shines",
    "cheeks": "lips eyes brows visage cheek",
    "ducats": "crowns marks pound hundred thousand",
}


@pytest.fixture(scope="module")
def ours():
    return solutions(NAME)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    values = {name: name for name in VALUES.split()} | {
        "shapes": "[cbow.shape, skipgram.shape]",
        "cbow_losses": "cbow_losses",
        "skipgram_steps": "len(skipgram_losses)",
        "counts": "dict(zip(word2Ind, counts))",
        "keep": "dict(zip(word2Ind, keep))",
        "rare_neighbours": "rare_neighbours",
        "share_left": "thinned.sum() / len(ids)",
        "rarest_chances": "[noises[power].min() for power in (0.75, 1.0)]",
    }
    return run_lesson(NAME, tmp_path_factory.mktemp(NAME), values)


def test_the_examples_worked_by_hand(ours):
    table = np.array([[1.0, 0], [0, 2], [4, 4], [9, 9]])
    assert ours.average_context(table, np.array([[2, 0, 0]])).round(2).tolist() == [[2, 1.33]]
    assert ours.keep_probabilities(np.array([80, 16, 4]), 0.04).round(2).tolist() == [0.22, 0.5, 1]
    assert ours.noise_distribution(np.array([81, 16, 1])) * 36 == pytest.approx([27, 8, 1])
    h, u = np.array([[1.0, 2]]), np.array([[[1, 0.5], [1, -1]]])
    assert ours.sampled_loss(h, u).round(3) == 0.440
    grad_h, grad_u = ours.sampled_gradients(h, u)
    assert grad_h.round(3).tolist() == [[0.150, -0.329]]
    assert grad_u[0, :, 0].round(3).tolist() == [-0.119, 0.269]
    given, real = ours.skipgram_pairs(np.array([["my", "kingdom", "a", "horse"]]), np.array(["for"]))
    assert (given.tolist(), real.tolist()) == ([["for"]] * 4, ["my", "kingdom", "a", "horse"])


def test_log_sigmoid_equals_exact_arithmetic(ours):
    scores = [-800, -40, -1, 0, 1, 40, 800]
    with localcontext(prec=400):
        exact = [float((1 / (1 + Decimal(-s).exp())).ln()) for s in scores]
    assert ours.log_sigmoid(np.array(scores, float)) == pytest.approx(exact, rel=1e-12, abs=0)


@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_step_is_the_finite_difference_gradient_of_the_dense_model(ours, n):
    rng = np.random.default_rng(n)
    tables = rng.normal(size=(2, 5, 3))
    contexts, candidates = rng.integers(5, size=(6, n)), rng.integers(5, size=(6, 4))

    def loss(tables):
        scores = np.eye(5)[contexts].mean(axis=1) @ tables[0] @ tables[1].T
        real = 1 / (1 + np.exp(-np.take_along_axis(scores, candidates, axis=1)))
        return -np.log(real[:, 0]).sum() - np.log(1 - real[:, 1:]).sum()

    nudges = 1e-6 * np.eye(tables.size).reshape(-1, *tables.shape)
    slopes = [(loss(tables + nudge) - loss(tables - nudge)) / 2e-6 for nudge in nudges]
    stepped = tables.copy()
    assert ours.train_step(*stepped, contexts, candidates, 0.1) == pytest.approx(loss(tables))
    assert (tables - stepped).ravel() / 0.1 == pytest.approx(slopes, abs=1e-5)


def test_the_notebook_runs_cleanly(run):
    assert not run.stderr
    assert "waiting for" not in run.text
    assert len(run.figures) == 4


def test_an_epoch_of_cbow_takes_a_quarter_of_the_steps(run):
    printed = re.search(r"([\d,]+) steps an epoch, against ([\d,]+) for CBOW", run.text)
    skipgram, cbow = (int(number.replace(",", "")) for number in printed.groups())
    assert skipgram / cbow == pytest.approx(4, abs=0.05)


def test_the_text_describes_the_corpus(run):
    V, counts, keep = (run.values[name] for name in ("V", "counts", "keep"))
    assert (round(V - 1000, -3), round(V / 6, -2)) == (24_000, 4200)
    thousandth = sorted(counts.values())[-1000]
    assert all(counts[word] < 0.9 * thousandth for word in ["rapier", "ducats", "moonshine"])
    assert sum(counts[w] < 0.9 * thousandth for ws in run.values["cbow_neighbours"].values() for w in ws) > 5
    assert keep["horse"] == keep["kingdom"] == 1 > 0.3 > max(keep["a"], keep["my"], keep["for"])
    percent = {
        word: 100 * counts[word] / sum(counts.values()) for word in ("a", "my", "for", "horse", "kingdom")
    }
    assert [round(x, 1 if x > 0.1 else 2) for x in percent.values()] == [1.7, 1.5, 0.9, 0.03, 0.01]
    assert round(1 / keep["a"]) == 6 and keep["my"] < 1 / 5 and keep["for"] < 1 / 4


def test_thinning_and_noise_are_as_the_text_says(run):
    assert 150 < sum(keep < 1 for keep in run.values["keep"].values()) < 280
    assert run.values["share_left"] == pytest.approx(0.6, abs=0.04)
    flattened, plain = run.values["rarest_chances"]
    assert 3 < flattened / plain < 7
    assert 4500 < len(run.values["cbow_losses"]) < 5000


@pytest.mark.parametrize("K", [0, 5])
def test_the_training_loop_takes_any_form_that_the_checks_accept(ours, K):
    notebook = nbformat.read(ROOT / "source" / NAME / f"{NAME}.ipynb", as_version=4)
    word2Ind, Ind2word = get_dict([f"w{i:04}" for i in range(2500)])
    names = vars(ours) | {
        "draw_negatives": lambda noise, m, K, rng: rng.choice(2500, m * K, p=noise).reshape(-1, K).tolist(),
        "train_step": lambda *args: [float(ours.train_step(*args))],
        "ids": np.arange(2500),
        "counts": np.ones(2500, int),
        "V": 2500,
        "N": 3,
        "C": 2,
        "word2Ind": word2Ind,
        "Ind2word": Ind2word,
        "get_windows": get_windows,
        "progress_bar": progress_bar,
    }
    exec(next(cell.source for cell in notebook.cells if cell.source.startswith("def train(")), names)
    _, losses = names["train"](lambda *windows: [a.astype(np.uint64) for a in windows], 1, 0.1, K)
    assert losses[0] == pytest.approx((1 + K) * np.log(2))


def test_each_failure_shows_before_its_fix(run):
    assert run.text.count("its log is -inf") == 2
    assert "[1. 0. 1.]" in run.text
    assert run.values["repeats"] > 0.5


def test_the_gradients_agree_with_finite_differences(run):
    for measured, predicted in run.values["slopes"].values():
        assert measured == pytest.approx(predicted, rel=1e-5)


def test_training_covers_the_vocabulary_and_lowers_the_loss(run):
    losses = np.array(run.values["cbow_losses"])
    assert run.values["shapes"] == [[run.values["V"], 50]] * 2
    assert losses[0] == pytest.approx(6 * np.log(2))
    assert 1.8 < losses[-100:].mean() < 2.4
    assert (run.values["skipgram_steps"] / 2) / (len(losses) / 5) == pytest.approx(4, rel=0.02)
    third = 2 * len(losses) // 5  # where the third epoch starts
    assert losses[third - 110 : third - 10].mean() > losses[third + 10 : third + 110].mean() + 0.05


def sensible(neighbours):
    return [len(set(found) & set(SENSIBLE[word].split())) for word, found in neighbours.items()]


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_the_neighbours_are_sensible(run, model):
    hits = sensible(run.values[f"{model}_neighbours"])
    assert np.count_nonzero(hits) >= 7
    assert sum(hits) >= 18


def test_rare_words_have_rare_neighbours(run):
    counts, neighbours = run.values["counts"], run.values["rare_neighbours"]
    assert all(counts[word] <= 2 for word in neighbours)
    assert np.mean([counts[word] < 20 for found in neighbours.values() for word in found]) > 0.7


def test_without_impostors_the_loss_vanishes_and_nothing_is_learnt(run):
    (_, usual_agreement), (loss, agreement) = run.values["outcomes"].values()
    assert loss < 0.2
    assert agreement > 0.85
    assert usual_agreement < 0.5
    assert sum(sensible(run.values["lazy_neighbours"])) <= 1
