import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from course_utils import WordVectors, load_plays, tokenize, train_word2vec
from course_utils.errors import CourseError

# Each stretch of twenty words keeps to one of four topics, and a topic's words share their first letter.
_rng = np.random.default_rng(0)
TOPICS = [f"{topic}{i}" for topic in _rng.choice(list("abcd"), 2000) for i in _rng.integers(10, size=20)]


def cosines(vectors):
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units @ units.T


@pytest.mark.parametrize("options", [{}, {"workers": 2}, {"dim": 7, "window": 1, "negatives": 1}])
def test_words_of_one_topic_end_up_together(options):
    wv = train_word2vec(TOPICS, subsample=0, **options)
    assert wv.vectors.shape == (40, options.get("dim", 100))
    for word, row in zip(wv.words, cosines(wv.vectors), strict=True):
        assert {wv.words[i][0] for i in np.argsort(-row)[:10]} == {word[0]}


def test_it_learns_what_gensim_learns():
    Word2Vec = pytest.importorskip("gensim.models").Word2Vec
    tokens = tokenize("\n".join(load_plays().values()))[:300_000]
    wv = train_word2vec(tokens)
    sentences = [tokens[i : i + 10_000] for i in range(0, len(tokens), 10_000)]
    peer, again = (Word2Vec(sentences, alpha=0.05, workers=1, seed=seed).wv for seed in (1, 2))
    assert set(wv) == set(peer.index_to_key)
    ours, theirs, other = wv.vectors[:500], peer[wv.words[:500]], again[wv.words[:500]]
    agreement = np.corrcoef([cosines(vectors)[np.triu_indices(500, 1)] for vectors in (ours, theirs, other)])
    assert agreement[0, 1] > agreement[2, 1] - 0.02 > 0.85
    assert np.linalg.norm(ours) == pytest.approx(np.linalg.norm(theirs), rel=0.03)


def test_a_seed_repeats_and_every_option_matters():
    first = train_word2vec(TOPICS).vectors
    assert np.array_equal(train_word2vec(iter(TOPICS)).vectors, first)
    for option in (
        {"seed": 1},
        {"window": 2},
        {"negatives": 2},
        {"epochs": 2},
        {"subsample": 0},
        {"lr": 0.01},
    ):
        assert not np.allclose(train_word2vec(TOPICS, **option).vectors, first)


@pytest.mark.parametrize("seed", range(10))
def test_the_vocabulary_is_the_common_words_commonest_first(seed):
    rng = np.random.default_rng(seed)
    tokens = [str(number) for number in rng.zipf(1.5, rng.integers(300, 3000))]
    min_count, window = rng.integers(1, 6), rng.integers(1, 500)
    wv = train_word2vec(tokens, min_count=min_count, window=window, subsample=10.0 ** -rng.integers(9))
    assert wv.words == [word for word, count in Counter(tokens).most_common() if count >= min_count]
    assert np.isfinite(wv.vectors).all()


@pytest.mark.parametrize(
    ("tokens", "options", "message"),
    [
        ([], {}, "no words"),
        (["the", "cat", "sat", "on", "the", "mat"], {}, "too small.*min_count=5"),
        (["la"] * 1000, {}, "1 of them different"),
        ("one string " * 100, {}, "tokenize"),
        ([["a", "sentence"]] * 100, {}, "flat list of strings"),
        ([1, 2] * 100, {}, "flat list of strings"),
        (TOPICS, {"dim": 0}, "dim must be"),
        (TOPICS, {"dim": 10**6}, "at most 2048"),
        (TOPICS, {"epochs": 2.5}, "epochs must be a whole number"),
        (TOPICS, {"seed": -1}, "seed must be"),
        (TOPICS, {"subsample": -1}, "subsample must be"),
        (TOPICS, {"lr": 50}, "lr must be"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_input_gets_a_clear_message(tokens, options, message):
    with pytest.raises(CourseError, match=message):
        train_word2vec(tokens, **options)


@pytest.fixture
def wv():
    return WordVectors(["king", "café", "o'er"], np.random.default_rng(0).normal(size=(3, 4)).astype("f4"))


def test_looking_words_up(wv):
    assert np.array_equal(wv["café"], wv.vectors[1])
    assert "king" in wv and "queen" not in wv
    for typed in ("kign", "KING"):
        with pytest.raises(CourseError, match=f"no vector for '{typed}'. Did you mean 'king'"):
            wv[typed]
    with pytest.raises(CourseError, match="too rare"):
        wv["zzz"]


def test_gensim_loads_exactly_what_was_saved(wv, tmp_path):
    WordVectors(["old"], np.ones((1, 2))).save(tmp_path / "v.txt")
    wv.save(str(tmp_path / "v.txt"))
    loaded = pytest.importorskip("gensim.models").KeyedVectors.load_word2vec_format(tmp_path / "v.txt")
    assert loaded.index_to_key == wv.words
    assert np.array_equal(loaded.vectors, wv.vectors)


def test_saving_loses_nothing(wv, tmp_path):
    novel = tmp_path / "novel.txt"
    novel.write_text("Chapter 1\n")
    with pytest.raises(CourseError, match="does not hold word vectors"):
        wv.save(novel)
    with pytest.raises(CourseError, match="'new york'"):
        WordVectors(["new york"], np.ones((1, 2))).save(tmp_path / "v.txt")
    with pytest.raises(CourseError, match="Cannot write"):
        wv.save(novel / "v.txt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Chapter 1\n"]


def train_in_a_new_process(**environment):
    code = """
from course_utils import train_word2vec
from course_utils.word2vec.kernel import compile_kernel
print(len(train_word2vec(list("abcd") * 50, dim=16)), sum(compile_kernel(16).stats.cache_hits.values()))
"""
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | environment, text=True
    ).split()


def test_compiled_code_is_kept_for_the_next_process(tmp_path):
    runs = [train_in_a_new_process(NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert runs == [["4", "0"], ["4", "1"]]


def test_it_trains_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}
    assert train_in_a_new_process(NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", **nowhere) == [
        "4",
        "0",
    ]
