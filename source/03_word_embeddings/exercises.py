"""Cases, known mistakes, other right answers and hints for the lesson on CBOW word embeddings."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_utils import get_batches, get_dict
from course_utils.authoring import Case, Choice, Exercise, Expr

Arrays = tuple[np.ndarray, ...]


def signed_parameters(rng: np.random.Generator, N: int, V: int) -> Arrays:
    return tuple(rng.uniform(-1, 1, shape).round(2) for shape in [(N, V), (V, N), (N, 1), (V, 1)])


def one_hot(rng: np.random.Generator, V: int, m: int) -> np.ndarray:
    return np.eye(V)[:, rng.integers(V, size=m)]


def exercises_the_relu(a: np.ndarray) -> bool:
    """Whether some of these pre-activations are active and some are not, and none is close to 0."""
    return bool(np.abs(a).min() > 0.02 and ((a > 0) & (a < 1)).any() and (a < 0).any())


def draw_batch(rng: np.random.Generator, V: int, N: int, m: int) -> Arrays:
    """x, W1, W2, b1 and b2."""
    while True:
        x = np.mean([one_hot(rng, V, m) for _ in range(4)], axis=0)
        W1, W2, b1, b2 = signed_parameters(rng, N, V)
        if exercises_the_relu(W1 @ x + b1):
            return x, W1, W2, b1, b2


# initialize_model

initialize_model = Exercise(
    "initialize_model",
    hints=[
        "A generator's `random` method draws uniformly from [0, 1). It takes the shape as one tuple.",
        "Make one generator from `random_seed`, inside the function. Then draw from it four times, with the "
        "shapes in the docstring. A bias is a column, so its shape has a 1 in it.",
    ],
)


@initialize_model.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(40, 50, int(rng.integers(2, 100)))
    yield Case(45, 42, 0)


@initialize_model.probe
def _(f: Callable[..., Any], N: int, V: int, seed: int) -> dict[str, Any]:
    results = [f(N, V, s) for s in (seed, seed, seed + 1)]
    first, again, other = ([np.asarray(a) for a in result] for result in results)
    shapes = [(N, V), (V, N), (N, 1), (V, 1)]
    values = np.sort(np.concatenate([a.ravel() for a in first]))
    even, varies = np.linspace(0, 1, values.size), bool(values[0] < values[-1])
    return {
        "W1, W2, b1 and b2 have the shapes in the docstring": shapes
        == [getattr(a, "shape", None) for a in results[0]],
        "the values are spread evenly over [0, 1)": bool(
            values[0] >= 0 and values[-1] < 1 and np.abs(values - even).max() < 0.06
        ),
        "each of the four arrays is a fresh random draw": all(
            a.max() - a.min() > 0.5 * a.max() for a in first
        )
        and all(np.unique(a).size > a.size / 4 for a in first)
        and all(np.isin(a, b).mean() < 0.9 for a in first for b in first if a is not b),
        "the same seed gives the same values": varies and all(map(np.array_equal, first, again)),
        "another seed gives other values": varies
        and not any(np.array_equal(a, b) for a, b in zip(first, other, strict=True) if a.max() > a.min()),
    }


initialize_model.mistake(
    "wrong-shapes",
    "Compare each shape with the docstring. W1 has a column for each word, and W2 a row. The biases are "
    "columns, with two axes, and the order is W1, W2, b1, b2. Each must be a NumPy array, not a list.",
    ("rng.random((N, V))", "rng.random((V, N))"),
)
initialize_model.mistake("wrong-shapes", None, ("(N, 1))", "N)"), ("(V, 1))", "V)"))
initialize_model.mistake("wrong-shapes", None, ("return W1, W2, b1, b2", "return W1, b1, W2, b2"))
initialize_model.mistake(
    "not-uniform",
    "The values are not uniform on [0, 1). `randn` and `normal` draw from a bell curve, and scaling or "
    "shifting changes the range. Such starts have their uses, but this lesson takes the plain draws.",
    ("rng.random((N, V))", "rng.normal(size=(N, V))"),
    ("rng.random((V, N))", "rng.normal(size=(V, N))"),
)
initialize_model.mistake(
    "not-uniform", None, ("return W1, W2, b1, b2", "return 0.01 * W1, 0.01 * W2, 0.01 * b1, 0.01 * b2")
)
initialize_model.mistake(
    "not-four-draws",
    "One of the arrays is constant, or repeats another's values. The biases are random too. And seed only "
    "once: each new generator with the same seed starts the same numbers again.",
    ("rng.random((N, 1))", "np.zeros((N, 1))"),
    ("rng.random((V, 1))", "np.zeros((V, 1))"),
)
initialize_model.mistake("not-four-draws", None, ("W2 = rng", "W2 = np.random.default_rng(random_seed)"))
initialize_model.mistake(
    "another-scheme",
    "The values are not uniform on [0, 1), and some array is constant or a repeat. Bell-curve weights with "
    "zero biases are a common start, but in this lesson all four arrays are plain uniform draws.",
    ("rng.random((N, V))", "rng.normal(size=(N, V))"),
    ("rng.random((V, N))", "rng.normal(size=(V, N))"),
    ("rng.random((N, 1))", "np.zeros((N, 1))"),
    ("rng.random((V, 1))", "np.zeros((V, 1))"),
)
initialize_model.mistake(
    "not-seeded",
    "Two calls with one seed give different values. Pass `random_seed` to the generator that you draw from, "
    "even when it is 0. `np.random.seed` does not affect `default_rng`, nor the other way round.",
    ("default_rng(random_seed)", "default_rng()"),
)
initialize_model.mistake("not-seeded", None, ("default_rng(random_seed)", "default_rng(random_seed or None)"))
initialize_model.mistake(
    "fixed-seed",
    "Every seed gives the same values. Seed the generator with the argument, not with a fixed number.",
    ("default_rng(random_seed)", "default_rng(1)"),
)
initialize_model.mistake("wrong-shapes", None, ("return W1, W2,", "return W1.tolist(), W2.tolist(),"))
initialize_model.mistake(
    "shape-for-a-bound",
    "The first two arguments of `uniform` are the ends of the range. Pass the shape as `size=`.",
    ("rng.random((N, V))", "rng.uniform((N, V))"),
)


@initialize_model.right
def with_the_legacy_seed(N, V, random_seed=1):
    np.random.seed(random_seed)
    return np.random.rand(N, V), np.random.rand(V, N), np.random.rand(N, 1), np.random.rand(V, 1)


@initialize_model.right
def in_float32(N, V, random_seed=1):
    rng = np.random.default_rng(random_seed)
    return [rng.random(shape, dtype=np.float32) for shape in [(N, V), (V, N), (N, 1), (V, 1)]]


@initialize_model.right
def as_a_generator_expression(N, V, random_seed=1):
    rng = np.random.default_rng(random_seed)
    return (rng.uniform(0, 1, shape) for shape in [(N, V), (V, N), (N, 1), (V, 1)])


@initialize_model.right
def biases_first(N, V, random_seed=1):
    random = np.random.RandomState(random_seed)
    b2, b1 = random.uniform(0, 1, V)[:, None], random.uniform(0, 1, N)[:, None]
    return random.uniform(size=(V, N)).T, random.uniform(size=(V, N)), b1, b2


# softmax

softmax = Exercise(
    "softmax",
    hints=[
        "There are three steps in equation (2): subtract, exponentiate, divide. Each column has its own c "
        "and its own total.",
        "The largest score in each column, and later each column's total, should have shape (1, m). Then "
        "NumPy applies them down the columns for you.",
        "Try `np.array([[1, 2, 3], [1, 1, 1]])`. The first row of the result should be 0.5, 0.731, 0.881, "
        "and adding 1000 to any one column should change nothing.",
    ],
)


@softmax.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[1.0, 2, 3], [1, 1, 1]]))
    yield Case(rng.normal(0, 2, (5, 3)).round(1), note="V=5, batch of 3")
    yield Case(rng.normal(0, 2, (4, 4)).round(1), note="V=4, batch of 4")
    yield Case(rng.permutation(8).reshape(4, 2) - 3, note="integer scores", aspect="integer scores")
    small = rng.normal(0, 1, (3, 2)).round(1)
    yield Case(small + 1000, note="scores near 1000", aspect="large scores")
    far_apart = small + np.array([[2000, -1000], [2000, -1000], [-2000, -1000]])
    yield Case(far_apart, note="scores that differ by thousands", aspect="large scores")


SHIFTED = "z - np.max(z, axis=0, keepdims=True)"
TOTAL = "np.sum(e, axis=0, keepdims=True)"
softmax.mistake(
    "overflow",
    "This is equation (1), which is right until the scores are large: then the exponentials overflow. "
    "Equation (2) gives the same probabilities safely.",
    (SHIFTED, "z"),
)
softmax.mistake(
    "shifted-by-global-maximum",
    "You subtract the largest score of the whole array. A column far below it then has exponentials that are "
    "all 0, and 0 / 0 is nan. Each column needs its own c.",
    (SHIFTED, "z - np.max(z)"),
)
softmax.mistake(
    "shifted-by-mean",
    "Subtracting the mean or the minimum still leaves scores far above 0, which overflow. Which choice of c "
    "leaves none above 0?",
    (SHIFTED, "z - np.mean(z, axis=0, keepdims=True)"),
)
softmax.mistake(
    "summed-over-whole-array",
    "The whole array adds up to 1, so the examples share one total. Each column needs its own.",
    (TOTAL, "np.sum(e)"),
)
softmax.mistake("summed-over-whole-array", None, (TOTAL, "np.sum(e)"), (SHIFTED, "z"))
softmax.mistake("summed-over-whole-array", None, (TOTAL, "np.sum(e)"), (SHIFTED, "z - np.max(z)"))
softmax.mistake(
    "wrong-axis",
    "You are working along the rows, which mixes different examples. One example is one column. Which axis "
    "runs down a column?",
    (TOTAL, "np.sum(e, axis=1, keepdims=True)"),
    (SHIFTED, "z - np.max(z, axis=1, keepdims=True)"),
)
softmax.mistake("wrong-axis", None, (TOTAL, "np.sum(e, axis=1, keepdims=True)"))
softmax.mistake("wrong-axis", None, (TOTAL, "np.sum(e, axis=1, keepdims=True)"), (SHIFTED, "z"))
softmax.mistake("wrong-axis", None, (SHIFTED, "z - np.max(z, axis=1, keepdims=True)"))
softmax.mistake("wrong-axis", None, (TOTAL, "np.sum(e, axis=1)"))
softmax.mistake(
    "shifted-on-one-side",
    "The columns do not add up to 1, because c is subtracted on only one side of the fraction. Equation (2) "
    "has the same exponentials on the top and the bottom.",
    ("np.sum(e,", "np.sum(np.exp(z),"),
)
softmax.mistake("shifted-on-one-side", None, ("return e /", "return np.exp(z) /"))
softmax.mistake("changes-argument", None, (f"e = np.exp({SHIFTED})", "z -= z.max(axis=0); e = np.exp(z)"))


@softmax.wrong(
    "integer-array",
    "The probabilities were written into an array of integers, which cut them down to 0. `zeros_like(z)` and "
    "`z.copy()` keep the type of `z`. Ask for floats.",
)
def into_integers(z):
    yhat = np.zeros_like(z)
    for k in range(z.shape[1]):
        e = np.exp(z[:, k] - z[:, k].max())
        yhat[:, k] = e / e.sum()
    return yhat


@softmax.right
def column_by_column(z):
    columns = [np.exp(column - max(column)) for column in z.T]
    return np.array([column / sum(column) for column in columns]).T


@softmax.right
def through_the_log(z):
    return np.exp(z - np.logaddexp.reduce(z.astype(float), axis=0))


@softmax.right
def on_a_float32_copy(z):
    e = (z - z.max(axis=0)).astype(np.float32)
    np.exp(e, out=e)
    e /= e.sum(axis=0) + 1e-12
    return e


# forward_prop

forward_prop = Exercise(
    "forward_prop",
    outputs=("z", "h"),
    hints=[
        "Equations (3) and (4) are one line each. Follow the shapes: (N, V) times (V, m) gives (N, m).",
        "`np.maximum` compares two things entry by entry, which is what ReLU needs. `np.max` finds the "
        "largest entry of one array, which is not.",
    ],
)


@forward_prop.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    for V, N, m in [(3, 2, 1), (7, 3, 4), (5, 6, 3)]:
        yield Case(*draw_batch(rng, V, N, m), note=f"V={V}, N={N}, batch of {m}")


HIDDEN = "np.maximum(0, W1 @ x + b1)"
forward_prop.mistake(
    "no-relu",
    "The hidden layer has negative entries. Equation (3) ends with a ReLU.",
    (HIDDEN, "W1 @ x + b1"),
)
forward_prop.mistake(
    "h-before-relu",
    "The scores are right, but the `h` that you return is `a`, from before the ReLU. Return what goes into "
    "equation (4).",
    ("return z, h", "return z, W1 @ x + b1"),
)
forward_prop.mistake(
    "bias-left-out", "A bias is missing. Equation (3) adds b1, and equation (4) adds b2.", (" + b1", "")
)
forward_prop.mistake("bias-left-out", None, (" + b2", ""))
forward_prop.mistake("bias-left-out", None, (" + b1", ""), (" + b2", ""))
forward_prop.mistake(
    "bias-after-relu",
    "b1 is added after the ReLU. In equation (3) it is part of `a`, so it goes inside.",
    (HIDDEN, "np.maximum(0, W1 @ x) + b1"),
)
forward_prop.mistake(
    "scores-skip-relu",
    "`h` is right, but the scores were computed from `a`, before the ReLU. Equation (4) uses `h`.",
    ("W2 @ h", "W2 @ (W1 @ x + b1)"),
)
forward_prop.mistake(
    "relu-on-scores",
    "Your scores are never negative. Only the hidden layer has a ReLU.",
    ("return z, h", "return np.maximum(0, z), h"),
)
forward_prop.mistake(
    "softmax-applied",
    "These are probabilities. Return the raw scores: the softmax is a separate step.",
    ("return z, h", "return softmax(z), h"),
)
forward_prop.mistake("wrong-order", None, ("return z, h", "return h, z"))
forward_prop.mistake(
    "relu-not-entry-by-entry",
    "The ReLU must treat each entry on its own. Python's `max` and `if` want single numbers, and `np.max` "
    "finds the largest entry of one array. `np.maximum` compares entry by entry.",
    ("np.maximum", "max"),
)
forward_prop.mistake("relu-not-entry-by-entry", None, ("np.maximum", "np.max"))
forward_prop.mistake("relu-not-entry-by-entry", None, (HIDDEN, "np.max(W1 @ x + b1, 0)"))


@forward_prop.right
def with_dot_and_a_mask(x, W1, W2, b1, b2):
    h = np.dot(W1, x) + b1
    h[h < 0] = 0
    return np.dot(W2, h) + b2, h


@forward_prop.right
def with_einsum_and_a_helper(x, W1, W2, b1, b2):
    def relu(a):
        return np.where(a > 0, a, 0)

    h = relu(np.einsum("nv,vm->nm", W1, x) + b1)
    print(h.shape)
    return [np.einsum("vn,nm->vm", W2, h) + b2, h]


@forward_prop.right
def one_example_at_a_time(x, W1, W2, b1, b2):
    h = np.zeros((len(W1), x.shape[1]), dtype=np.float32)
    for k in range(x.shape[1]):
        h[:, k] = (W1 @ x[:, k] + b1[:, 0]).clip(min=0)
    return W2 @ h + b2, h


# compute_cost

compute_cost = Exercise(
    "compute_cost",
    rtol=1e-3,  # room for a small epsilon inside the log
    hints=[
        "Multiplying by `y`, entry by entry, keeps the true word's term in each column and zeroes the rest.",
        "Both sums in equation (5) together cover the whole array. Then divide by the number of examples, "
        "not the number of entries, and mind the sign: a cost is never negative.",
    ],
)


@compute_cost.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[1.0, 0], [0, 0], [0, 1]]), np.array([[0.5, 0.5], [0.3, 0.25], [0.2, 0.25]]), 2)
    for V, m in [(7, 4), (3, 5), (6, 1)]:
        yhat = softmax(rng.uniform(-1.5, 1.5, (V, m)))
        yield Case(one_hot(rng, V, m), yhat, m, note=f"V={V}, batch of {m}")


compute_cost.mistake(
    "binary-cross-entropy",
    "This is the binary cross-entropy, which treats each word as its own yes-or-no question. Equation (5) "
    "has no (1 - y) term: the softmax already makes the words compete.",
    ("y * np.log(yhat)", "y * np.log(yhat) + (1 - y) * np.log(1 - yhat)"),
)
compute_cost.mistake(
    "summed-over-batch",
    "This is the batch's total. The cost is the mean for one example.",
    (" / batch_size", ""),
)
compute_cost.mistake(
    "averaged-over-every-entry",
    "This is a mean over all V × m entries, so it is V times too small. Add up over the words, and average "
    "only over the examples.",
    ("np.sum", "np.mean"),
    (" / batch_size", ""),
)
compute_cost.mistake(
    "divided-twice",
    "`np.mean` already divides, by the number of entries, and then you divide again. Equation (5) is a sum, "
    "divided once by m.",
    ("np.sum", "np.mean"),
)
compute_cost.mistake(
    "arguments-swapped",
    "`y` and `yhat` have changed places, so you take the log of the target's zeros. The log is of the "
    "prediction.",
    ("y * np.log(yhat)", "yhat * np.log(y)"),
)
compute_cost.mistake(
    "sign-flipped",
    "The log of a probability is negative, so equation (5) starts with a minus sign.",
    ("-np.sum", "np.sum"),
)
compute_cost.mistake(
    "wrong-logarithm", "The cost is in nats, so it takes the natural logarithm.", ("np.log", "np.log2")
)
compute_cost.mistake("wrong-logarithm", None, ("np.log", "np.log10"))
compute_cost.mistake(
    "one-cost-an-example",
    "You have one number for each example. Add those up too, so that the batch has a single cost.",
    ("np.log(yhat))", "np.log(yhat), axis=0)"),
)
compute_cost.mistake(
    "matrix-product-for-star",
    "A matrix product pairs each target with other words' or other examples' predictions. Equation (5) "
    "multiplies `y` and the logs entry by entry.",
    ("y * np.log(yhat)", "y @ np.log(yhat).T"),
)
compute_cost.mistake("matrix-product-for-star", None, ("y * np.log(yhat)", "y.T @ np.log(yhat)"))


@compute_cost.right
def picking_the_true_words(y, yhat, batch_size):
    return float(np.mean(-np.log(yhat[y.argmax(axis=0), np.arange(batch_size)])))


@compute_cost.right
def with_an_epsilon(y, yhat, batch_size):
    return np.squeeze(-1 / batch_size * np.sum(np.multiply(np.log(yhat + 1e-6), y), keepdims=True))


@compute_cost.right
def with_loops_and_a_clip(y, yhat, batch_size):
    total = np.zeros(1, dtype=np.float32)
    for i, k in np.argwhere(y == 1):
        total -= np.log(np.clip(yhat[i, k], 1e-9, 1))
    return total / batch_size


# back_prop

back_prop = Exercise(
    "back_prop",
    outputs=("grad_W1", "grad_W2", "grad_b1", "grad_b2"),
    hints=[
        "Compute the two deltas of equation (9) first, and print their shapes: (V, m) and (N, m). Each "
        "gradient in equation (10) is then one short line.",
        "A comparison such as `h > 0` gives an array of True and False, which multiply as 1 and 0. The gate "
        "depends on `h`, never on the sign of the gradient.",
        "For a bias, add up along each row, across the examples, and keep that axis so that you get a "
        "column.",
    ],
)


@back_prop.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    for V, N, m in [(3, 2, 2), (7, 3, 4), (5, 6, 3)]:
        while True:
            x, W1, W2, b1, b2 = draw_batch(rng, V, N, m)
            z, h = forward_prop(x, W1, W2, b1, b2)
            yhat, y = softmax(z), one_hot(rng, V, m)
            arriving = (W2.T @ (yhat - y))[h > 0]
            if arriving.min() < -0.05 and arriving.max() > 0.05:
                break
        yield Case(x, yhat, y, h, W1, W2, b1, b2, m, note=f"V={V}, N={N}, batch of {m}")


GATED = "(W2.T @ delta2) * (h > 0)"
back_prop.mistake(
    "relu-applied-to-gradient",
    "You have cut off the negative gradients, as if they were going forwards through the ReLU. The gate in "
    "equation (8) does not look at the gradient's sign. What does it look at?",
    (GATED, "np.maximum(0, W2.T @ delta2)"),
)
back_prop.mistake("relu-applied-to-gradient", None, (GATED, "np.maximum(0, W2.T @ delta2) * (h > 0)"))
back_prop.mistake(
    "no-relu-mask",
    "The gradient flows back through every unit, even those that were shut. Equation (8) stops it there. "
    "Note that `h` is never negative, so `h >= 0` and `h < 0` single out nothing.",
    (" * (h > 0)", ""),
)
back_prop.mistake(
    "multiplied-by-h",
    "The gradient is multiplied by `h` itself. The slope of ReLU is only ever 1 or 0.",
    ("(h > 0)", "h"),
)
back_prop.mistake(
    "mask-without-bias",
    "Your gate looks at `W1 @ x` without b1. Whether a unit was active is already there to see in `h`.",
    ("(h > 0)", "(W1 @ x > 0)"),
)
back_prop.mistake(
    "not-divided-by-m",
    "These gradients are m times too large. The cost is a mean over the batch, so its gradient is too.",
    (" / batch_size", ""),
)
back_prop.mistake(
    "divided-by-m-twice",
    "Something is divided by m twice. The deltas of equation (9) already hold the 1/m, so equation (10) "
    "takes sums, not means.",
    ("/ batch_size", "/ batch_size**2"),
)
back_prop.mistake(
    "divided-by-m-twice", None, ("np.sum(delta1", "np.mean(delta1"), ("np.sum(delta2", "np.mean(delta2")
)
back_prop.mistake("divided-by-m-twice", None, ("* (h > 0)", "* (h > 0) / batch_size"))
back_prop.mistake(
    "sign-flipped",
    "Every sign is flipped. Equation (6) is prediction minus truth; the step downhill comes later.",
    ("(yhat - y)", "(y - yhat)"),
)
back_prop.mistake(
    "bias-summed-with-no-axis",
    "A bias's gradient has been added up into one number. Each bias has its own gradient: add up across the "
    "examples only.",
    ("delta1, axis=1, keepdims=True", "delta1"),
    ("delta2, axis=1, keepdims=True", "delta2"),
)
back_prop.mistake(
    "bias-summed-with-no-axis", None, ("delta1, axis=1,", "delta1,"), ("delta2, axis=1,", "delta2,")
)
back_prop.mistake(
    "bias-not-a-column",
    "The values are right, but the biases' gradients are flat. Subtracting shape (N,) from (N, 1) would "
    "silently make an (N, N) array. Keep the axis that you sum over.",
    ("delta1, axis=1, keepdims=True", "delta1, axis=1"),
    ("delta2, axis=1, keepdims=True", "delta2, axis=1"),
)
back_prop.mistake(
    "bias-not-summed",
    "The biases' gradients still have a column for each example. All the examples share one bias, so add "
    "their columns up.",
    ("np.sum(delta1, axis=1, keepdims=True)", "delta1"),
    ("np.sum(delta2, axis=1, keepdims=True)", "delta2"),
)
back_prop.mistake(
    "bias-from-weight-gradient",
    "grad_b2 is a sum of grad_W2, so it has `h` mixed in. A bias is not multiplied by anything: its gradient "
    "comes straight from the delta.",
    ("np.sum(delta1", "np.sum(grad_W1"),
    ("np.sum(delta2", "np.sum(grad_W2"),
)
back_prop.mistake(
    "star-for-matrix-product",
    "`*` multiplies entry by entry. In equations (9) and (10) only ⊙ does that; the rest are matrix "
    "products, `@`.",
    ("W2.T @ delta2", "W2.T * delta2"),
)
back_prop.mistake("star-for-matrix-product", None, ("delta1 @ x.T", "delta1 * x.T"))
back_prop.mistake("star-for-matrix-product", None, ("delta2 @ h.T", "delta2 * h.T"))
back_prop.mistake("changes-argument", None, ("delta2 = (yhat - y)", "yhat -= y; delta2 = yhat"))
back_prop.mistake(
    "wrong-order", None, ("return grad_W1, grad_W2, grad_b1,", "return grad_W1, grad_b1, grad_W2,")
)
back_prop.mistake(
    "gate-needs-round-brackets",
    "Write the gate as `(h > 0)`, in round brackets. With none, Python multiplies first and compares "
    "afterwards. Square ones, as in equation (9), make a list, which adds an axis.",
    ("(h > 0)", "h > 0"),
)
back_prop.mistake("gate-needs-round-brackets", None, ("(h > 0)", "[h > 0]"))


@back_prop.right
def recomputing_the_gate(x, yhat, y, h, W1, W2, b1, b2, batch_size):
    error = yhat - y
    back = np.dot(W2.T, error)
    back[np.dot(W1, x) + b1 <= 0] = 0
    ones = np.ones((batch_size, 1))
    return [g / batch_size for g in (back.dot(x.T), error.dot(h.T), back.dot(ones), error.dot(ones))]


@back_prop.right
def summing_outer_products(x, yhat, y, h, W1, W2, b1, b2, batch_size):
    gW1, gW2, gb1, gb2 = (np.zeros(p.shape, np.float32) for p in (W1, W2, b1, b2))
    for k in range(batch_size):
        dz = (yhat[:, k] - y[:, k]) / batch_size
        da = np.where(h[:, k] > 0, dz @ W2, 0)
        gW1 += np.outer(da, x[:, k])
        gW2 += np.outer(dz, h[:, k])
        gb1[:, 0] += da
        gb2[:, 0] += dz
    return gW1, gW2, gb1, gb2


@back_prop.right
def with_einsum_and_means(x, yhat, y, h, W1, W2, b1, b2, batch_size):
    dz = yhat - y
    da = np.einsum("vn,vm,nm->nm", W2, dz, np.sign(h))
    grad_W1 = np.einsum("nm,vm->nv", da, x) / x.shape[1]
    grad_W2 = np.einsum("vm,nm->vn", dz, h) / x.shape[1]
    return grad_W1, grad_W2, da.mean(axis=1).reshape(-1, 1), dz.mean(axis=1).reshape(-1, 1)


# gradient_descent

gradient_descent = Exercise(
    "gradient_descent",
    outputs=("W1", "W2", "b1", "b2"),
    atol=1e-5,  # float32 rounding adds up over the steps
    hints=[
        "Two things happen once, before the loop: making the parameters, and making the generator of "
        "batches. The generator never ends, so let `num_iters` drive the loop, and call `next` inside it.",
        "`forward_prop` gives scores, but `back_prop` wants probabilities, so `softmax` goes between them. "
        "Look at the order of `back_prop`'s arguments: `yhat` comes before `y`.",
        "Equation (11) is four assignments, one for each array. Return only when the loop is over.",
    ],
)
WORDS = ["be", "not", "or", "that", "to", "thou", "art"]


def training_case(
    rng: np.random.Generator, V: int, N: int, windows: int, steps: int, aspect: str = "", **settings: int
) -> Case:
    """A short run from fixed signed weights, which stand in for the learner's own random ones."""
    C = settings.get("C", 2)
    data = rng.permutation(np.resize(WORDS[:V], windows + 2 * C)).tolist()
    word2Ind, _ = get_dict(data)
    alpha = round(rng.uniform(0.3, 0.8), 1)
    x, _ = next(get_batches(data, word2Ind, V, C, windows))
    while True:
        start = signed_parameters(rng, N, V)
        if exercises_the_relu(start[0] @ x + start[2]):
            break
    shapes = ["N, V", "V, N", "N, 1", "V, 1"]
    arrays = (f"np.reshape({a.ravel().tolist()}, ({shape}))" for a, shape in zip(start, shapes, strict=True))
    shown = "".join(f", {name}={value}" for name, value in settings.items())
    return Case(
        *(data, word2Ind, N, V, steps, alpha, *settings.values()),
        note=f"{len(data)} words, V={V}, N={N}, num_iters={steps}, alpha={alpha}{shown}, from fixed weights",
        aspect=aspect,
        given={"initialize_model": Expr(f"lambda N, V, random_seed=1: ({', '.join(arrays)})")},
    )


@gradient_descent.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    # A batch holds each of 4 or 8 windows equally often, so the first two do not depend on the shuffle.
    yield training_case(rng, V=4, N=2, windows=4, steps=1)
    yield training_case(rng, V=5, N=3, windows=8, steps=3)
    yield training_case(rng, V=6, N=3, windows=45, steps=2, aspect="the stated batches")
    yield training_case(rng, V=5, N=2, windows=9, steps=2, aspect="the stated batches", C=3, batch_size=5)


UPDATES = [f"{name} = {name} - alpha * grad_{name}" for name in ("W1", "W2", "b1", "b2")]
gradient_descent.mistake(
    "replaced-by-the-step",
    "Each parameter is replaced by its step, so the old value is lost. Equation (11) subtracts the step from "
    "it.",
    *((update, f"{update[:2]} = alpha * grad_{update[:2]}") for update in UPDATES),
)
gradient_descent.mistake(
    "replaced-by-the-step",
    None,
    *((update, f"{update[:2]} = -alpha * grad_{update[:2]}") for update in UPDATES),
)
gradient_descent.mistake(
    "ascent",
    "The parameters move uphill. The gradient points the way the cost rises, so step against it. If you do "
    "subtract, check that you pass `yhat` and `y` to `back_prop` in that order.",
    *((update, update.replace(" - ", " + ")) for update in UPDATES),
)
gradient_descent.mistake(
    "parameter-never-updated",
    "Something comes back just as it started. Equation (11) applies to all four arrays, biases too.",
    *((update, "pass") for update in UPDATES[2:]),
)
for update in UPDATES:
    gradient_descent.mistake("parameter-never-updated", None, (update, "pass"))
gradient_descent.mistake(
    "nothing-updated",
    "All four arrays come back just as they started. Store each new value under the name that you return. "
    "In a loop over the arrays, `p = p - ...` changes only the name `p`.",
    *((update, "pass") for update in UPDATES),
)
gradient_descent.mistake(
    "alpha-ignored",
    "Each step is the whole gradient. Scale it by the argument `alpha`.",
    *((update, update.replace("alpha * ", "")) for update in UPDATES),
)
gradient_descent.mistake(
    "no-softmax",
    "`back_prop` is getting the raw scores as `yhat`. Turn them into probabilities first.",
    ("softmax(z)", "z"),
)
gradient_descent.mistake(
    "return-inside-loop",
    "Only one step counts, whatever `num_iters` is. Is the `return`, or `initialize_model`, inside the loop? "
    "Or are the updates outside it?",
    ("    return W1, W2, b1, b2", "        return W1, W2, b1, b2"),
)
gradient_descent.mistake(
    "one-step-off",
    "The loop takes one step too many or too few. It should make exactly `num_iters` updates.",
    ("range(num_iters)", "range(num_iters + 1)"),
)
gradient_descent.mistake("one-step-off", None, ("range(num_iters)", "range(1, num_iters)"))
gradient_descent.mistake(
    "same-batch-every-step",
    "Every step trains on the first batch. Call `get_batches` once, before the loop, and `next` inside it: "
    "each new generator starts the same shuffle from the top.",
    ("next(batches)", "next(get_batches(data, word2Ind, V, C, batch_size))"),
)
gradient_descent.mistake(
    "other-batches",
    "The steps are right, but the batches are not those that the text asks for. Keep `batch_size=64`, and do "
    "not pass a seed to `get_batches`.",
    ("batch_size=64", "batch_size=128"),
)
gradient_descent.mistake("other-batches", None, ("batch_size=64", "batch_size=32"))
gradient_descent.mistake("other-batches", None, ("V, C, batch_size)", "V, C, batch_size, seed=1)"))
gradient_descent.mistake(
    "wrong-window",
    "The windows are too narrow. C=2 means two words on each side of the centre.",
    ("C=2", "C=1"),
)
gradient_descent.mistake("changes-argument", None, ("    return W1", "    data.clear()\n    return W1"))
gradient_descent.mistake("wrong-order", None, ("return W1, W2, b1, b2", "return W1, b1, W2, b2"))


@gradient_descent.right
def with_a_break_and_a_printed_cost(data, word2Ind, N, V, num_iters, alpha=0.03, C=2, batch_size=64):
    W1, W2, b1, b2 = initialize_model(N, V, random_seed=282)
    for step, (x, y) in enumerate(get_batches(data, word2Ind, V, C, batch_size), 1):
        z, h = forward_prop(x, W1, W2, b1, b2)
        yhat = softmax(z)
        print(f"step {step}: cost {compute_cost(y, yhat, batch_size):.4f}")
        gW1, gW2, gb1, gb2 = back_prop(x, yhat, y, h, W1, W2, b1, b2, batch_size)
        W1 -= alpha * gW1
        W2 -= alpha * gW2
        b1 -= alpha * gb1
        b2 -= alpha * gb2
        if step == num_iters:
            break
    return W1, W2, b1, b2


@gradient_descent.right
def over_a_float32_list(data, word2Ind, N, V, num_iters, alpha=1.0, C=2, batch_size=64):
    params = [p.astype(np.float32) for p in initialize_model(V=V, N=N)]
    for _, (x, y) in zip(range(num_iters), get_batches(data, word2Ind, V, C, batch_size), strict=False):
        z, h = forward_prop(x, *params)
        grads = back_prop(x, softmax(z), y, h, *params, batch_size=x.shape[1])
        params = [p - alpha * g for p, g in zip(params, grads, strict=True)]
    return params


@gradient_descent.right
def with_its_own_arithmetic(data, word2Ind, N, V, num_iters, alpha=1.0, C=2, batch_size=64):
    W1, W2, b1, b2 = initialize_model(N, V, 1)
    batches = get_batches(data, word2Ind, V, C=C, batch_size=batch_size, dtype=float)
    while num_iters > 0:
        x, y = next(batches)
        h = np.maximum(W1 @ x + b1, 0)
        dz = alpha * (softmax(W2 @ h + b2) - y) / batch_size
        da = (h > 0) * (W2.T @ dz)
        W1, W2, b1, b2 = W1 - da @ x.T, W2 - dz @ h.T, b1 - da.sum(1)[:, None], b2 - dz.sum(1)[:, None]
        num_iters -= 1
    return W1, W2, b1, b2


# The predictions, which carry no points. Each question is in the text above its `ask`.

Choice(
    "commonest_words",
    graded=False,
    right="c",
    options=[
        (
            "About 4%",
            "That is their share of the distinct words. It would be their share of the text only if all "
            "words were equally common.",
        ),
        ("About half", "The commonest 100 already make up more than half."),
        ("About 80%", "A few words are used constantly, while more than 9,000 appear just once."),
    ],
)

Choice(
    "large_scores",
    graded=False,
    right="b",
    options=[
        (
            "About 0.5 and 0.5",
            "The scores are nearly equal as a ratio, but the softmax responds to their difference, and "
            "that is still 1.",
        ),
        (
            "0.73 and 0.27 again",
            "Adding 1000 multiplies the top and the bottom of (1) by the same number. That is on paper: "
            "now see whether the computer agrees.",
        ),
        (
            "About 1 and 0",
            "Both exponentials are huge, but the first is only e = 2.72 times the second, as it was for "
            "(2, 1).",
        ),
    ],
)

Choice(
    "untrained_cost",
    graded=False,
    right="c",
    options=[
        (
            "Better than equal odds",
            "It has seen no text yet, so its weights know nothing about which words are likely.",
        ),
        (
            "The same, since it knows nothing",
            "It would be if its scores were all equal. Random weights make them unequal, and that has a "
            "price.",
        ),
        (
            "Worse than equal odds",
            "Equal odds costs ln 1000 = 6.91. Random opinions cost more, because taking probability from "
            "the true word is charged more than adding as much would save.",
        ),
    ],
)

Choice(
    "shut_unit",
    graded=False,
    right="a",
    options=[
        (
            "Nothing",
            "Its gate is shut for every input, so its weights and its bias get a gradient of 0. They "
            "never change, and so it stays shut.",
        ),
        (
            "Only its bias can still change",
            "The bias sits before the ReLU, as the weights do. Its gradient has to pass through the same "
            "shut gate.",
        ),
        (
            "As much as before, but more slowly",
            "That would need a small slope on the shut side. The slope in (8) is exactly 0.",
        ),
    ],
)
