"""train_word2vec beside gensim's CBOW: time and quality, from one list of strings to finished vectors.

    python benchmarks/word2vec.py [--seeds 5]

Both get the same settings, and take turns in one process. Imports and compiling are timed apart. gensim's
inner loop calls BLAS, so the report names the kernel in use: leave OPENBLAS_CORETYPE unset.
"""

import argparse
import bz2
import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import distribution, version
from pathlib import Path

import numpy as np
from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from gensim.test.utils import datapath
from threadpoolctl import threadpool_info

from course_utils import load_plays, progress_bar, tokenize, train_word2vec

OURS = {"dim": 100, "negatives": 5, "subsample": 1e-3, "lr": 0.05}
GENSIM = dict(zip(("vector_size", "negative", "sample", "alpha"), OURS.values(), strict=True))
BOTH = {"window": 5, "epochs": 5, "min_count": 5}
WIKIPEDIA = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
DOCUMENTED = ("numpy", "scipy", "pandas", "matplotlib", "nltk", "gensim", "ipython", "numba")


def mixed_corpus(plays: list[str]) -> list[str]:
    """The plays, gensim's samples of Wikipedia and of news, and the docstrings of some installed packages."""
    with bz2.open(datapath(WIKIPEDIA)) as dump:
        texts = [filter_wiki(text) for _, text, _ in extract_pages(dump)]
    texts.append(Path(datapath("lee_background.cor")).read_text(encoding="utf-8"))
    for package in DOCUMENTED:
        for file in distribution(package).files or []:
            if file.suffix == ".py":
                texts += re.findall(r'"""(.*?)"""', file.read_text(encoding="utf-8"), re.DOTALL)
    return plays + tokenize("\n".join(texts))


def run_ours(tokens: list[str], workers: int, seed: int) -> tuple[float, KeyedVectors]:
    start = time.perf_counter()
    trained = train_word2vec(tokens, workers=workers, seed=seed, **OURS, **BOTH)
    seconds = time.perf_counter() - start
    vectors = KeyedVectors(trained.vectors.shape[1])
    vectors.add_vectors(trained.words, trained.vectors)
    return seconds, vectors


def run_gensim(tokens: list[str], workers: int, seed: int) -> tuple[float, KeyedVectors]:
    start = time.perf_counter()
    # gensim drops the rest of any longer sentence.
    sentences = [tokens[i : i + MAX_WORDS_IN_BATCH] for i in range(0, len(tokens), MAX_WORDS_IN_BATCH)]
    model = Word2Vec(sentences, sg=0, workers=workers, seed=seed, **GENSIM, **BOTH)
    return time.perf_counter() - start, model.wv


def quality(vectors: KeyedVectors) -> tuple[float, float]:
    """Spearman's correlation with WordSim-353, and the percentage of analogies solved, on known words."""
    _, spearman, _ = vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))
    return spearman[0], 100 * vectors.evaluate_word_analogies(datapath("questions-words.txt"))[0]


def compare(name: str, tokens: list[str], workers: int, seeds: int) -> str:
    """One row of the table."""
    runs = []
    for seed in progress_bar(range(seeds), label=f"{name}, {workers} worker(s)"):
        timed = (run(tokens, workers, seed) for run in (run_ours, run_gensim))
        runs.append([(seconds, *quality(vectors)) for seconds, vectors in timed])
    ours, theirs = np.median(runs, axis=0)[:, 0]
    mean, spread = np.mean(runs, axis=0), np.std(runs, axis=0, ddof=1)
    cells = [f"{name}, {len(tokens):,} words", str(workers), f"{ours:.2f}", f"{theirs:.2f}"]
    cells.append(f"**{theirs / ours:.1f}×**")
    for score, digits in ((1, 3), (2, 1)):
        cells += [f"{mean[who, score]:.{digits}f} ± {spread[who, score]:.{digits}f}" for who in (0, 1)]
    return f"| {' | '.join(cells)} |"


def start_up(plays: list[str]) -> str:
    """Whole processes, imports included, with Numba's cache empty and then full."""
    ours = f"from course_utils import train_word2vec; train_word2vec(tokens, **{OURS | BOTH})"
    theirs = (
        f"from gensim.models import Word2Vec; n = {MAX_WORDS_IN_BATCH}; "
        f"Word2Vec([tokens[i : i + n] for i in range(0, len(tokens), n)], workers=1, **{GENSIM | BOTH})"
    )
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for code in (ours, ours, theirs):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", f"import pickle, sys; tokens = pickle.load(sys.stdin.buffer); {code}"],
                input=pickle.dumps(plays),
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                check=True,
            )
            seconds.append(time.perf_counter() - start)
    return (
        f"A new process that imports and then trains on the plays with 1 worker: ours {seconds[0]:.1f} s the "
        f"first time ever, when it compiles, and {seconds[1]:.1f} s after that; gensim {seconds[2]:.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=5, choices=range(2, 51), metavar="2..50")
    seeds = parser.parse_args().seeds
    plays = tokenize("\n".join(load_plays().values()))
    for run in (run_ours, run_gensim):
        run(plays[:10_000], 1, 0)

    kernels = {pool["architecture"] for pool in threadpool_info() if pool["internal_api"] == "openblas"}
    print(f"gensim {version('gensim')} (OpenBLAS kernel: {', '.join(kernels)}), Numba {version('numba')}.")
    print(f"Settings: {OURS | BOTH}. Median seconds, and mean ± standard deviation, over {seeds} seeds.\n")
    print("| Corpus | Workers | Ours, s | gensim, s | Speed | WordSim-353, ours | gensim ", end="")
    print("| Analogies %, ours | gensim |\n|---|" + "--:|" * 8)
    for name, tokens in (("Plays", plays), ("Mixed", mixed_corpus(plays))):
        for workers in (1, 2):
            print(compare(name, tokens, workers, seeds), flush=True)
    print("\nMixed is the plays, gensim's samples of Wikipedia and news, and (about 60% of it) the")
    print(f"docstrings of {', '.join(DOCUMENTED)}, with their code examples and repeated passages.\n")
    print(start_up(plays))


if __name__ == "__main__":
    main()
