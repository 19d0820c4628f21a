import numpy as np
import pytest
from lessons import run_lesson, solutions
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.stats import bernoulli

from course_utils import load_plays, sigmoid

NAME = "05_using_vectors"
REPORTED = ["neighbours", "unfiltered", "solved", "baseline", "history", "accuracy", "mood"]
VALUES = {name: name for name in REPORTED} | {
    "lean": "dict(zip(wv.words, leans, strict=True))",
    "sizes": "[len(corpus), len(wv), len(labelled)]",
    "similarities": "{f'{a} {b}': cosine_similarity(wv[a], wv[b]) for a in few for b in few}",
    "orders": "[score('I am happy, not sad'), score('I am sad, not happy')]",
    "group_scores": "[score(word) for word in groups]",
    "groups_rated": "[word for word in groups if word in lexicon]",
    "lengths": "[np.linalg.norm(rows, axis=1).mean() for rows in (wv.vectors[:1000], wv.vectors[-1000:])]",
    "surest": "np.abs(features @ classifier).max()",
    "mine": "my_wv.words",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The learner's text lies one folder up, where a drop on the start page's file list puts it."""
    folder = tmp_path_factory.mktemp("my-course") / NAME
    (folder.parent / "my_text.txt").write_text(load_plays()["Hamlet"], encoding="utf-8-sig", newline="\r\n")
    return folder


@pytest.fixture(scope="module")
def run(folder):
    return run_lesson(NAME, folder, VALUES)


@pytest.fixture(scope="module")
def f():
    return solutions(NAME)


def test_the_lesson_runs_cleanly(run):
    assert run.stderr == ""
    assert "waiting for" not in run.text
    assert len(run.figures) == 6
    tokens, V, labelled = run.values["sizes"]
    assert tokens < 1_000_000 and V > 8000 and 500 < labelled < 1000


def test_related_words_and_opposites_are_near(run):
    cosines = run.values["similarities"]
    for pair in ("father mother", "mother daughter", "sword weapon", "france england", "day night"):
        assert cosines[pair] > 0.35
    common, rare = run.values["lengths"]
    assert common > 1.5 * rare
    assert np.median(list(cosines.values())) < 0.2
    near = {word: set(found) for word, found in run.values["neighbours"].items()}
    assert near["sword"] & {"blade", "weapon", "sheathe", "dagger"}
    assert near["mother"] & {"father", "daughter", "wife", "child"}
    assert near["sea"] & {"seas", "ocean", "waves", "shore", "ship", "billow"}


def test_analogies_beat_the_baseline_but_mostly_fail(run):
    assert run.values["unfiltered"][0] == "king"
    solved = run.values["solved"]
    ours, baseline = (np.mean(list(run.values[name].values())) for name in ("solved", "baseline"))
    assert baseline + 0.12 < ours < 0.5
    assert solved["you, thou"] > ours


def test_sentiment_is_learnt_from_the_vectors(run):
    history, accuracy = run.values["history"], run.values["accuracy"]
    assert history[0] == pytest.approx(np.log(2), abs=0.02)
    assert np.all(np.diff(history) < 0)
    assert run.values["surest"] < 20  # a clip at 1e-12 bites only beyond 27
    assert 0.72 <= accuracy["Shakespeare's vectors"] < 0.83
    assert accuracy["majority"] == pytest.approx(0.5, abs=0.05)
    assert accuracy["random vectors"] == pytest.approx(0.5, abs=0.05)


def test_the_plays_moods(run):
    mood = run.values["mood"]
    rank = sorted(mood, key=mood.get).index
    assert rank("Macbeth") < 8 and rank("The Comedy of Errors") < 13
    assert rank("Much Ado About Nothing") >= 28
    assert np.ptp(list(mood.values())) < 0.12
    assert run.values["orders"][0] == pytest.approx(run.values["orders"][1])


def test_the_biases(run):
    lean = run.values["lean"]
    low, high = np.percentile(list(lean.values()), [10, 90])
    assert min(lean["beauty"], lean["chaste"], lean["modesty"]) > high
    assert lean["valiant"] < low < lean["table"] < high
    assert run.values["groups_rated"] == []
    assert np.ptp(run.values["group_scores"]) > 0.15


def test_the_learners_own_text_is_trained_and_saved(run, folder):
    assert "hamlet" in run.values["mine"]
    lines = (folder / "my_vectors.txt").read_text(encoding="utf-8").splitlines()
    assert [line.split()[0] for line in lines[1:]] == run.values["mine"]


def test_the_untouched_lesson_is_calm_and_writes_nothing(tmp_path):
    run = run_lesson(NAME, tmp_path, version="release")
    assert run.stderr == ""
    assert "There is no my_text.txt here yet" in run.text
    assert not (tmp_path / "my_vectors.txt").exists()


def test_earlier_vectors_are_not_overwritten(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    earlier = tmp_path / "my_vectors.txt"
    earlier.write_text("1 1\nmine 0.5\n")
    cell = next(cell for cell in run.notebook.cells if cell.id == "save_own")
    exec(cell.source, {"Path": type(tmp_path), "my_wv": object()})
    assert "already exists" in capsys.readouterr().out
    assert earlier.read_text() == "1 1\nmine 0.5\n"


@pytest.mark.parametrize("seed", range(5))
def test_searches_agree_with_gensim(f, seed):
    rng = np.random.default_rng(seed)
    words, vectors = [f"w{i}" for i in range(40)], rng.normal(size=(40, 6)) * rng.uniform(0.2, 5, (40, 1))
    peer = pytest.importorskip("gensim.models").KeyedVectors(6)
    peer.add_vectors(words, vectors)
    assert f.cosine_similarity(*vectors[:2]) == pytest.approx(peer.similarity("w0", "w1"), abs=1e-6)
    expected = [word for word, _ in peer.most_similar("w3", topn=5)]
    assert f.nearest_neighbours(vectors[3], words, vectors, 5, ["w3"]) == expected
    assert f.analogy("w0", "w1", "w2", words, vectors) == peer.most_similar(["w1", "w2"], ["w0"])[0][0]
    g = peer.get_mean_vector(words[3:6]) - peer.get_mean_vector(words[:3])
    expected = 1 - cdist(vectors, [g], "cosine")[:, 0]
    assert f.bias_scores(vectors, vectors[:3], vectors[3:6]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_logistic_regression_agrees_with_scipy(f, seed):
    rng = np.random.default_rng(seed)
    X, y, theta = rng.normal(size=(60, 4)), rng.integers(2, size=60).astype(float), rng.normal(size=4)

    def loss(theta):
        return -bernoulli.logpmf(y, sigmoid(X @ theta)).mean()

    assert f.logistic_loss(X, y, theta) == pytest.approx(loss(theta))
    assert f.logistic_gradient(X, y, theta) == pytest.approx(approx_fprime(theta, loss), abs=1e-5)
    assert f.train_classifier(X, y, 1.0, 300)[0] == pytest.approx(minimize(loss, theta).x, abs=1e-3)


def test_the_examples_worked_by_hand(f):
    tiny = np.array([[3.0, 1], [1, 1], [2, 1]]), np.array([1.0, 1, 0]), np.array([1.0, -1])
    assert f.logistic_loss(*tiny) == pytest.approx(0.711, abs=5e-4)
    assert f.logistic_gradient(*tiny) == pytest.approx([0.202, 0.037], abs=5e-4)
    cosines = [f.cosine_similarity(np.array([3, 4]), np.array(v)) for v in ((4, 3), (20, 0), (0, -2))]
    assert cosines == pytest.approx([0.96, 0.6, -0.8])
    tokens, scores = ["sweet", "sweet", "sorrow", "zounds"], np.log([[9], [3 / 7]])
    assert f.score_text(tokens, {"sweet": 0, "sorrow": 1}, scores, np.ones(1)) == pytest.approx(0.7)
    assert f.bias_scores(*np.array([[[3, 4]], [[2, 0]], [[0, 3]]])) == pytest.approx([0.141], abs=5e-4)
