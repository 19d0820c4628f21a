"""Training examples for CBOW: context windows, and shuffled batches of them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from course_utils.errors import CourseError
from course_utils.toolkit.text import UnknownWord, require_tokens


def get_windows(data: Sequence[str], word2Ind: Mapping[str, int], C: int) -> tuple[np.ndarray, np.ndarray]:
    """`(contexts, centres)` for each of the n words that have C words on both sides, in the text's order.

    `contexts` is (n, 2C), the indices of the words to the left and then to the right. `centres` is (n,).
    """
    require_tokens(data)
    if C < 1:
        raise CourseError(f"C, the number of words on each side, must be at least 1, not {C}.")
    if len(data) <= 2 * C:
        raise CourseError(f"A window with C={C} takes {2 * C + 1} words, but the text has {len(data)}.")
    try:
        indices = np.fromiter(map(word2Ind.__getitem__, data), np.int64, len(data))
    except KeyError as error:
        raise UnknownWord(error.args[0], word2Ind) from None
    places = [indices[place : len(data) - 2 * C + place] for place in range(2 * C + 1)]
    centres = places.pop(C)
    return np.array(places).T.copy(), centres


def get_batches(
    data: Sequence[str],
    word2Ind: Mapping[str, int],
    V: int,
    C: int,
    batch_size: int,
    seed: int = 0,
    dtype: DTypeLike = np.float32,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields `(x, y)` for ever, each (V, batch_size), with one example a column.

    A column of `x` is the mean of the 2C context words' one-hot vectors, and of `y` the centre word's one-hot
    vector. Each window comes once an epoch, shuffled. A batch runs on into the next epoch, so all are full.
    """
    contexts, centres = get_windows(data, word2Ind, C)
    if batch_size < 1:
        raise CourseError(f"batch_size must be at least 1, not {batch_size}.")
    if (largest := max(contexts.max(), centres.max())) >= V:
        raise CourseError(f"V is {V}, but the text has a word with index {largest}. Use V = len(word2Ind).")
    columns = np.arange(batch_size)

    def one_hot(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y = np.zeros((V, batch_size), dtype), np.zeros((V, batch_size), dtype)
        for words in contexts[rows].T:
            x[words, columns] += 1 / (2 * C)
        y[centres[rows], columns] = 1
        return x, y

    return (one_hot(rows) for rows in _shuffled(len(centres), batch_size, seed))


def _shuffled(n: int, batch_size: int, seed: int) -> Iterator[np.ndarray]:
    # Checks compare training runs with stored values, and RandomState's stream is the same in any NumPy.
    random = np.random.RandomState(seed)
    waiting = np.empty(0, np.int64)
    while True:
        if (lacking := batch_size - len(waiting)) > 0:
            waiting = np.concatenate([waiting, *(random.permutation(n) for _ in range(0, lacking, n))])
        yield waiting[:batch_size]
        waiting = waiting[batch_size:]
