"""Ways to look at what a learner's code has made: its gradients, and its word vectors."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from course_utils.toolkit.text import UnknownWord

_NUDGE = 1e-5


def compare_slopes(
    cost: Callable[..., ArrayLike], arrays: Mapping[str, np.ndarray], gradients: Sequence[ArrayLike]
) -> dict[str, tuple[float, float]]:
    """Prints and returns the slope of `cost(*arrays)` along a random direction in each array.

    Each slope comes twice: as measured by finite differences, and as that array's gradient predicts.
    """
    rng = np.random.default_rng(0)
    slopes = {}
    print(f"{'':6}{'measured':>14}{'your gradient':>16}")
    for (name, array), gradient in zip(arrays.items(), gradients, strict=True):
        direction = rng.normal(size=array.shape)
        ahead, behind = (
            np.asarray(cost(*{**arrays, name: array + step * direction}.values())).item()
            for step in (_NUDGE, -_NUDGE)
        )
        measured, predicted = (ahead - behind) / (2 * _NUDGE), float(np.vdot(np.asarray(gradient), direction))
        print(f"{name:6}{measured:14.6f}{predicted:16.6f}")
        slopes[name] = measured, predicted
    return slopes


def directions(vectors: ArrayLike) -> np.ndarray:
    """The rows less their mean, each scaled to length 1."""
    centred = np.asarray(vectors) - np.mean(np.asarray(vectors), axis=0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def show_neighbours(
    title: str, points: np.ndarray, word2Ind: Mapping[str, int], queries: Sequence[str], count: int = 5
) -> dict[str, list[str]]:
    """Prints and returns the words of `word2Ind` whose rows of `points` lie closest to each query's."""
    if unknown := [query for query in queries if query not in word2Ind]:
        raise UnknownWord(unknown[0], word2Ind)
    words, candidates = list(word2Ind), points[list(word2Ind.values())]
    found = {}
    print(title)
    for query in queries:
        order = np.linalg.norm(candidates - points[word2Ind[query]], axis=1).argsort()
        found[query] = [words[i] for i in order[: count + 1] if words[i] != query][:count]
        print(f"  {query:>8}:", ", ".join(found[query]))
    return found
