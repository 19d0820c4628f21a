"""The inner loop of CBOW with negative sampling, compiled by Numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numba
import numpy as np

# The sigmoid is looked up in this many steps from -_REACH to _REACH. As in gensim, a score beyond is ignored.
_STEPS, _REACH = 1024, 6
_SIGMOID = (1 / (1 + np.exp(_REACH - (np.arange(_STEPS) + 0.5) * 2 * _REACH / _STEPS))).astype(np.float32)


@numba.njit(inline="always")
def _advance(state: np.uint64) -> np.uint64:
    """Knuth's linear congruential generator."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@numba.njit(inline="always")
def _below(n: int, state: np.uint64) -> np.uint64:
    """A number from 0 to n - 1, taken from the generator's high bits, which are its good ones."""
    return (state >> np.uint64(32)) * np.uint64(n) >> np.uint64(32)


@cache
def compile_kernel(width: int) -> Callable[..., None]:
    """The training loop for rows of this width. With the width a constant, each row is a few instructions."""

    def train(
        text: np.ndarray,
        inputs: np.ndarray,
        outputs: np.ndarray,
        keep: np.ndarray,
        noise: np.ndarray,
        window: int,
        negatives: int,
        lr: np.float32,
        state: np.uint64,
    ) -> None:
        inputs, outputs = inputs.reshape(-1, width), outputs.reshape(-1, width)
        words = np.empty(len(text), np.uint32)
        n = 0
        for word in text:
            state = _advance(state)
            words[n] = word
            n += _below(2**24, state) < keep[word] * 2**24

        h, grad_h = np.empty(width, np.float32), np.empty(width, np.float32)
        targets, errors = np.empty(negatives + 1, np.uint32), np.empty(negatives + 1, np.float32)
        for centre in range(n):
            targets[0] = words[centre]
            for k in range(1, negatives + 1):
                state = _advance(state)
                targets[k] = noise[_below(len(noise), state)]
            state = _advance(state)
            reach = 1 + np.int64(_below(window, state)).item()
            first, last = max(centre - reach, 0), min(centre + reach, n - 1)
            if first == last:
                continue

            h[:] = 0
            for position in range(first, last + 1):
                if position != centre:
                    word = words[position]
                    for d in range(width):
                        h[d] += inputs[word, d]
            share = np.float32(1 / (last - first))
            for d in range(width):
                h[d] *= share

            for k in range(negatives + 1):
                word = targets[k]
                score = np.float32(0)
                for d in range(width):
                    score += h[d] * outputs[word, d]
                step = min(max(int((score + _REACH) * (_STEPS / _REACH / 2)), 0), _STEPS - 1)
                counted = abs(score) < _REACH and (k == 0 or word != targets[0])
                errors[k] = lr * (np.float32(k == 0) - _SIGMOID[step]) * np.float32(counted)

            grad_h[:] = 0
            for k in range(negatives + 1):
                word, error = targets[k], errors[k]
                if error != 0:
                    for d in range(width):
                        grad_h[d] += error * outputs[word, d]
                        outputs[word, d] += error * h[d]

            # As in the original word2vec, each context word takes the whole step, not its share of the mean.
            for position in range(first, last + 1):
                if position != centre:
                    word = words[position]
                    for d in range(width):
                        inputs[word, d] += grad_h[d]

    kernel = numba.njit(train, nogil=True, fastmath=True, error_model="numpy")
    # Numba caches beside this file or else in the user's home, and raises only if it can write to neither.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return kernel
