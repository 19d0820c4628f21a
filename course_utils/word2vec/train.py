"""From a list of words to trained vectors."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from numbers import Integral

import numpy as np

from course_utils.errors import CourseError
from course_utils.toolkit.progress import progress_bar
from course_utils.toolkit.text import require_tokens
from course_utils.word2vec.vectors import WordVectors

_FEWEST_TOKENS = 100
_LARGEST_DIM = 2048
# A job is a stretch of text that one worker trains on at one learning rate.
_JOB_TOKENS = 20_000
_CACHE_LINE = 16  # in float32s


def train_word2vec(
    tokens: Iterable[str],
    *,
    dim: int = 100,
    window: int = 5,
    negatives: int = 5,
    epochs: int = 5,
    min_count: int = 5,
    subsample: float = 1e-3,
    lr: float = 0.05,
    workers: int = 1,
    seed: int = 0,
) -> WordVectors:
    """Trains CBOW with negative sampling on a list of words, such as `tokenize` returns.

    dim        the length of each vector, at most 2048. The first use of a length compiles for a few seconds
    window     the most words of context on each side; each position draws its own from 1 to this
    negatives  noise words for each position, drawn in proportion to count ** 0.75
    epochs     passes over the text
    min_count  words that occur less often are dropped
    subsample  t: a word with a share f of the text is kept with probability sqrt(t/f) + t/f; 0 keeps all
    lr         the first learning rate, which falls in a straight line towards 0
    workers    threads. With 1, the same seed gives the same vectors on the same machine
    """
    whole = {"dim": dim, "window": window, "negatives": negatives, "epochs": epochs, "min_count": min_count}
    for name, value in (whole | {"workers": workers, "seed": seed}).items():
        least = 0 if name == "seed" else 1
        if not isinstance(value, Integral) or value < least:
            raise CourseError(f"{name} must be a whole number, at least {least}, not {value!r}.")
    if dim > _LARGEST_DIM:
        raise CourseError(f"dim can be at most {_LARGEST_DIM}, not {dim}. From 50 to 300 is usual.")
    if not subsample >= 0:
        raise CourseError(f"subsample must be at least 0, not {subsample}.")
    if not 0 < lr <= 1:
        raise CourseError(f"lr must be above 0 and at most 1, not {lr}. From 0.025 to 0.1 is usual.")
    words, counts, text = _number_words(tokens, min_count)

    from course_utils.word2vec.kernel import compile_kernel

    rng = np.random.default_rng(seed)
    # The padding starts at 0 in both tables, so its gradients are 0 and it stays so.
    width = -(-int(dim) // _CACHE_LINE) * _CACHE_LINE
    inputs, outputs = _aligned_zeros(len(words), width), _aligned_zeros(len(words), width)
    inputs[:, :dim] = (2 * rng.random((len(words), dim), np.float32) - 1) / dim
    kernel = compile_kernel(width)
    keep, noise = _keep_chances(counts, subsample), _noise_table(counts)
    shared = (inputs, outputs, keep, noise, int(window), int(negatives))

    pieces = np.array_split(text, -(-len(text) // _JOB_TOKENS))
    jobs = pieces * epochs
    rates = np.linspace(lr, 0, len(jobs), endpoint=False, dtype=np.float32)
    states = rng.integers(2**64, size=len(jobs), dtype=np.uint64)
    # Workers share the tables without locks: they seldom touch the same row, and a lost update does no harm.
    pool = ThreadPoolExecutor(workers)
    try:
        done = pool.map(lambda job, rate, state: kernel(job, *shared, rate, state), jobs, rates, states)
        for _ in progress_bar(done, total=len(jobs), label="Training"):
            pass
    finally:
        pool.shutdown(cancel_futures=True)

    return WordVectors(words, inputs[:, :dim].copy())


def _number_words(tokens: Iterable[str], min_count: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words to keep, commonest first; their counts; and the text as indices into them."""
    require_tokens(tokens)
    seen: defaultdict[str, int] = defaultdict(count().__next__)
    try:
        text = np.fromiter(map(seen.__getitem__, tokens), np.int32)
        are_words = all(isinstance(word, str) for word in seen)
    except TypeError:
        are_words = False
    if not are_words:
        raise CourseError("tokens must be one flat list of strings, such as tokenize(text) returns.")
    if not seen:
        raise CourseError("The text has no words, so there is nothing to train on.")

    counts = np.bincount(text)
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if len(kept) < 2 or counts[kept].sum() < _FEWEST_TOKENS:
        raise CourseError(
            f"The text is too small: with min_count={min_count} it has {counts[kept].sum()} words, "
            f"{len(kept)} of them different. Training needs at least {_FEWEST_TOKENS}, 2 of them different, "
            "and good vectors need 100,000 or more. Use a longer text or a lower min_count."
        )
    rank = np.full(len(counts), -1, np.int32)
    rank[kept] = np.arange(len(kept))
    text = rank[text]
    spellings = list(seen)
    return [str(spellings[i]) for i in kept], counts[kept], text[text >= 0]


def _keep_chances(counts: np.ndarray, subsample: float) -> np.ndarray:
    """The chance that each word survives subsampling, by the original program's formula. It may exceed 1."""
    ratio = subsample * counts.sum() / counts if subsample else np.ones(len(counts))
    return (np.sqrt(ratio) + ratio).astype(np.float32)


def _noise_table(counts: np.ndarray) -> np.ndarray:
    """Word indices, each repeated in proportion to count ** 0.75. It is small, so that it stays in cache."""
    weights = counts**0.75
    slots = weights * max(4 / weights.min(), 2**16 / weights.sum())
    return np.repeat(np.arange(len(counts), dtype=np.uint32), np.rint(slots).astype(int))


def _aligned_zeros(rows: int, width: int) -> np.ndarray:
    """A float32 matrix whose rows each start a cache line, so that workers never share one by accident."""
    memory = np.zeros(rows * width + _CACHE_LINE, np.float32)
    start = -(memory.ctypes.data // memory.itemsize) % _CACHE_LINE
    return memory[start : start + rows * width].reshape(rows, width)
