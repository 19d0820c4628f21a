"""Two pieces of mathematics that the lessons use ready-made."""

import numpy as np
from numpy.typing import ArrayLike

from course_utils.errors import CourseError


def sigmoid(z: ArrayLike) -> np.ndarray:
    """1 / (1 + exp(-z)) for each entry, with no overflow. float32 stays float32."""
    z = np.asarray(z)
    if z.dtype.kind != "f":
        z = z.astype(float)
    small = np.exp(-np.abs(z))
    return np.where(z >= 0, 1, small) / (1 + small)


def compute_pca(X: ArrayLike, n_components: int = 2) -> np.ndarray:
    """The m rows of X along their directions of greatest variance, greatest first: (m, n_components).

    Each direction points the way of its largest entry, so a plot does not flip from one machine to the next.
    """
    X = np.asarray(X, dtype=float)
    if X.ndim != 2:
        raise CourseError(f"X must be a matrix with one point a row, but its shape is {X.shape}.")
    if not 1 <= n_components <= min(X.shape):
        raise CourseError(f"X has shape {X.shape}, so n_components must be from 1 to {min(X.shape)}.")
    if not np.isfinite(X).all():
        raise CourseError("X holds nan or inf. If it came from training, try a smaller learning rate.")
    centred = X - X.mean(axis=0)
    directions = np.linalg.svd(centred, full_matrices=False).Vh[:n_components]
    largest = directions[np.arange(n_components), np.abs(directions).argmax(axis=1)]
    return centred @ directions.T * np.sign(largest)
