import io
import re
import subprocess
import sys
from collections import Counter
from itertools import islice

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from course_utils import (
    compute_pca,
    get_batches,
    get_dict,
    get_windows,
    load_lexicon,
    load_penguins,
    load_plays,
    progress_bar,
    sigmoid,
    tokenize,
)
from course_utils.errors import CourseError
from course_utils.toolkit.datasets import load_text


@pytest.fixture(scope="module")
def plays():
    return load_plays()


def test_importing_and_loading_data_costs_only_numpy():
    code = """
import sys, course_utils.toolkit.batches, course_utils.toolkit.maths, course_utils.toolkit.progress
from course_utils import load_lexicon, load_penguins, load_plays, train_word2vec
load_lexicon(), load_penguins(), load_plays()
heavy = "nltk tqdm numba pandas scipy matplotlib gensim"
print([name for name in heavy.split() if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_penguins():
    data = load_penguins()
    assert data.shape == (342, 2)
    assert np.polyfit(*data.T, 1) == pytest.approx([49.69, -5780.8], rel=1e-4)
    assert load_penguins(["body_mass_g", "bill_depth_mm", "year"])[0].tolist() == [3750, 18.7, 2007]
    with pytest.raises(CourseError, match="bill_length_mm.*'species'"):
        load_penguins(["species"])


def test_lexicon():
    lexicon = load_lexicon()
    assert len(lexicon) == 7506
    assert (lexicon["love"], lexicon["murder"]) == (3.2, -3.7)


def test_plays_are_titled_and_in_order(plays):
    assert len(plays) == 38
    assert list(plays) == sorted(plays)
    assert {"Measure for Measure", "Henry IV, Part 1", "Edward III"} <= set(plays)
    assert plays["Hamlet"].startswith("Who's there?\nNay, answer me: stand, and unfold yourself.\nLong live")


def test_plays_hold_only_speech(plays):
    text = "\n".join(plays.values())
    markup = r"[_*#\[\]\\]|\n\n|Exeunt|^Re-enter|^Enter [A-Z]{3}|^SCENE|^[A-Z ]{2,}$|^Lord Chief-Justice"
    assert re.findall(markup, text, re.MULTILINE) == []
    for unspoken in ("Queen very lovingly", "a helmet, a", "Choristers", "a light burning", "dispersedly"):
        assert unspoken not in text
    for spoken in ("Enter, sir, the castle.", "Now, Master Gower, what news?", "I come no more to make you"):
        assert f"\n{spoken}" in text
    assert 830_000 < len(tokenize(text)) < 845_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("O, ’tis the King’s 2 well-loved sons!", "o tis the king's well loved sons"),
        ("\ufeff'Quoted'\r\no'er--snake_case", "quoted o'er snake case"),
        ("Cafe\u0301 CAFÉ Ёлка λόγος ❤️", "café café ёлка λόγος"),
        ("हिन्दी भाषा, தமிழ்", "हिन्दी भाषा தமிழ்"),
        (" 12 ... 👨\u200d🎨", ""),
        ("soft\xadware می\u200cروم", "software می\u200cروم"),
    ],
)
def test_tokenize(text, words):
    assert tokenize(text) == words.split()


def test_tokenize_never_cuts_a_word_of_a_long_text():
    assert Counter(tokenize("ne'ertheless " * 30_000)) == {"ne'ertheless": 30_000}


def test_get_dict():
    assert get_dict(["to", "be", "to", "a"]) == ({"a": 0, "be": 1, "to": 2}, {0: "a", 1: "be", 2: "to"})


def test_windows():
    contexts, centres = get_windows(list("abcdef"), get_dict(list("abcdef"))[0], 2)
    assert contexts.tolist() == [[0, 1, 3, 4], [1, 2, 4, 5]]
    assert centres.tolist() == [2, 3]


@pytest.mark.parametrize("seed", range(20))
def test_each_window_comes_once_an_epoch(seed):
    rng = np.random.default_rng(seed)
    C, batch_size, n = (int(rng.integers(1, top)) for top in (4, 30, 20))
    data = rng.choice(list("abcde"), n + 2 * C).tolist()
    word2Ind = get_dict(data)[0]
    V = len(word2Ind)
    hot = np.eye(V)[[word2Ind[word] for word in data]]
    windows = [[*(hot[i - C : i + C + 1].sum(0) - hot[i]) / (2 * C), *hot[i]] for i in range(C, C + n)]
    batches = list(islice(get_batches(data, word2Ind, V, C, batch_size, seed, float), 3 * n))
    assert all(x.shape == y.shape == (V, batch_size) for x, y in batches)
    for epoch in np.hstack([np.vstack(batch) for batch in batches]).T.reshape(-1, n, 2 * V):
        assert sorted(epoch.round(6).tolist()) == sorted(np.round(windows, 6).tolist())


def test_the_shuffle_is_frozen():
    data = list("abcdefghijkl")
    x, y = next(get_batches(data, get_dict(data)[0], 12, 1, 10))
    assert y.argmax(axis=0).tolist() == [3, 9, 5, 10, 2, 7, 8, 4, 1, 6]
    assert x.dtype == y.dtype == np.float32


@pytest.mark.parametrize(
    ("data", "V", "C", "batch_size", "message"),
    [
        (["a", "b"], 2, 1, 1, "takes 3 words, but the text has 2"),
        (["a", "z", "b"], 2, 1, 1, "'z' is not among the 2 words"),
        ("abab", 2, 1, 1, "tokenize"),
        (["a", "b", "a"], 1, 1, 1, "V is 1"),
        (["a", "b", "a"], 2, 0, 1, "at least 1"),
        (["a", "b", "a"], 2, 1, 0, "batch_size"),
    ],
)
def test_batches_refuse_at_once(data, V, C, batch_size, message):
    with pytest.raises(CourseError, match=message):
        get_batches(data, {"a": 0, "b": 1}, V, C, batch_size)


@pytest.mark.parametrize("seed", range(10))
def test_pca_agrees_with_the_covariance_and_keeps_its_signs(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-50, 50, (30, 6))
    before = X.copy()
    result = compute_pca(X, 3)
    assert np.cov(result.T) == pytest.approx(np.diag(np.linalg.eigvalsh(np.cov(X.T))[:-4:-1]), abs=1e-8)
    assert compute_pca(X[::-1] + 7, 3) == pytest.approx(result[::-1])
    assert np.array_equal(X, before)


@pytest.mark.parametrize("X", [[1, 2, 3], [[1], [2]], [[1, np.nan], [2, 3]]])
def test_pca_refuses(X):
    with pytest.raises(CourseError):
        compute_pca(X)


@pytest.mark.filterwarnings("error")
def test_sigmoid():
    assert sigmoid([-1000, 0, 1000]).tolist() == [0, 0.5, 1]
    assert sigmoid(np.log(3)) == pytest.approx(0.75)
    assert sigmoid(-50) == pytest.approx(np.exp(-50), rel=1e-9, abs=0)
    assert sigmoid(np.float32([1])).dtype == np.float32


def test_the_bar_is_silent_in_a_pipe(capsys):
    assert list(progress_bar(range(3), label="Counting")) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")


def test_the_bar_shows_in_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with progress_bar(total=4, label="Counting") as bar:
        bar.update(4)
    assert re.search("Counting: 100%.*4/4", terminal.getvalue())


def test_the_bar_is_plain_output_in_a_notebook():
    cell = nbformat.v4.new_code_cell("import course_utils\nfor _ in course_utils.progress_bar('abc'): pass")
    outputs = NotebookClient(nbformat.v4.new_notebook(cells=[cell])).execute().cells[0].outputs
    assert {output.name for output in outputs} == {"stdout"}
    assert "3/3" in "".join(output.text for output in outputs)


def test_ones_own_text(tmp_path):
    path = tmp_path / "text.txt"
    path.write_text("Café\nnoir", encoding="utf-8-sig", newline="\r\n")
    assert load_text(path) == "Café\nnoir"
    for content in ("Café".encode("cp1252"), "Cafe".encode("utf-16"), "Cafe".encode("utf-16-le")):
        path.write_bytes(content)
        with pytest.raises(CourseError, match="not plain UTF-8"):
            load_text(path)
    with pytest.raises(CourseError, match="Cannot read"):
        load_text(tmp_path / "missing.txt")
