"""How lesson 04's exercises are checked: cases, hints, known mistakes and other right answers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_utils import sigmoid
from course_utils.authoring import Case, Choice, Exercise, Expr

Function = Callable[..., Any]
BY_HAND = "the example worked by hand"
OWN_GENERATOR = (
    "Your draws do not come from the `rng` that is passed in, so its seed does not decide them. Call a "
    "method of `rng`. Do not use `np.random` directly, or make a generator of your own."
)
LOST_UPDATES = (
    "When a row repeats, only its last step counts. That is what `W[rows] -= ...` does, as the tally showed. "
    "Each of its steps must be applied."
)
ENTRY_BY_ENTRY = (
    "The smaller of the two must be taken for each entry on its own. Python's `min` and `if` want single "
    "numbers, and `np.min` finds the smallest entry of one array. `np.minimum` compares entry by entry."
)


def signed(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Short decimals of either sign, none close to 0."""
    return (rng.choice([-1, 1], shape) * rng.uniform(0.2, 1.2, shape)).round(2)


def indices(rng: np.random.Generator, V: int, m: int, n: int) -> np.ndarray:
    """Rows of word indices. No two rows start alike, and the first ends with the word that it starts with."""
    words = rng.integers(V, size=(m, n))
    words[:, 0] = rng.permutation(V)[:m]
    words[0, -1] = words[0, 0]
    return words


def generator(rng: np.random.Generator) -> Expr:
    return Expr(f"np.random.default_rng({rng.integers(1, 1000)})")


# average_context

average_context = Exercise(
    "average_context",
    hints=[
        "Index `W_in` with the whole of `contexts` at once, and print the shape. What does each axis count?",
        "You have (m, n, N) and want (m, N). The axis that has to go is the one to average over.",
    ],
)


@average_context.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[1.0, 0], [0, 2], [4, 4], [9, 9]]), np.array([[2, 0, 0]]), note=BY_HAND)
    for V, N, m, n in [(7, 3, 5, 4), (6, 4, 3, 1)]:
        yield Case(signed(rng, V, N), indices(rng, V, m, n), note=f"V={V}, N={N}, m={m}, n={n}")


average_context.mistake(
    "sum-for-mean",
    "This is the sum of the context vectors. Equation (1) takes their mean.",
    ("mean(", "sum("),
)
average_context.mistake(
    "wrong-axis",
    "The mean is over the wrong axis. After the look-up, the axes are example, context word, and entry of "
    "the vector.",
    ("axis=1", "axis=0"),
)
average_context.mistake("wrong-axis", None, ("axis=1", "axis=2"))
average_context.mistake("wrong-axis", None, (", axis=1", ""))
average_context.mistake(
    "always-four-words",
    "This divides by 4, but a context can have any number of words. Take n from the shape of `contexts`.",
    ("mean(", "sum("),
    ("axis=1)", "axis=1) / 4"),
)
average_context.mistake(
    "divided-by-m",
    "This divides by the number of examples. n is the number of words in one context: a row's length.",
    ("mean(", "sum("),
    ("axis=1)", "axis=1) / len(contexts)"),
)
average_context.mistake(
    "axis-kept",
    "The values are right, but the averaged axis is still there, with length 1. Leave out `keepdims` here.",
    ("axis=1", "axis=1, keepdims=True"),
)
average_context.mistake(
    "one-example-a-column",
    "The values are right, but each example is a column, as in lesson 3. Here it is a row.",
    ("axis=1)", "axis=1).T"),
)


@average_context.wrong(
    "repeats-counted-once", "A word that appears twice in a context is counted once. It should count twice."
)
def through_one_hot_rows(W_in, contexts):
    x = np.zeros((len(contexts), len(W_in)))
    for i, words in enumerate(contexts):
        x[i, words] += 1 / len(words)
    return x @ W_in


@average_context.right
def row_by_row(W_in, contexts):
    return [sum(W_in[w] for w in words) / len(words) for words in contexts]


@average_context.right
def with_take_in_float32(W_in, contexts):
    return np.take(W_in, contexts, axis=0).sum(1, dtype=np.float32) / contexts.shape[1]


@average_context.right
def column_by_column(W_in, contexts):
    h = np.zeros((len(contexts), W_in.shape[1]))
    for words in contexts.T:
        h += W_in[words]
    return h / len(contexts[0])


# keep_probabilities

keep_probabilities = Exercise(
    "keep_probabilities",
    hints=[
        "Equation (2) uses shares, which add up to 1. Turn the counts into shares first.",
        "`np.minimum` compares entry by entry. Python's `min` and `np.min` pick out one number.",
    ],
)


def draw_counts(rng: np.random.Generator, V: int) -> np.ndarray:
    """Counts as uneven as a text's, in no order. The rarest word occurs once."""
    return rng.permutation(np.append(rng.integers(3, 9, V - 1) * 3 ** np.arange(V - 1), 1))


@keep_probabilities.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([80, 16, 4]), 0.04, note=BY_HAND)
    yield Case(draw_counts(rng, 5), 0.05)
    yield Case(draw_counts(rng, 9), 0.0005)


keep_probabilities.mistake(
    "counts-for-shares",
    "You compare t with the counts. In equation (2), f is a word's share of the text.",
    (" / np.sum(counts)", ""),
)
keep_probabilities.mistake(
    "share-of-the-vocabulary",
    "You divide the counts by the number of distinct words. A share is a count over the total of all counts.",
    ("np.sum(counts)", "len(counts)"),
)
keep_probabilities.mistake(
    "not-capped",
    "Rare words get a probability above 1. Equation (2) caps it.",
    ("np.minimum(1, np.sqrt(t / shares))", "np.sqrt(t / shares)"),
)
keep_probabilities.mistake(
    "maximum-for-minimum", "No value is below 1. The cap is the smaller of the two.", ("minimum", "maximum")
)
keep_probabilities.mistake(
    "probability-of-dropping",
    "This is the probability of dropping a word. Equation (2) gives that of keeping it.",
    ("return ", "return 1 - "),
)
keep_probabilities.mistake(
    "no-square-root", "The square root of equation (2) is missing.", ("np.sqrt(t / shares)", "t / shares")
)
keep_probabilities.mistake(
    "ratio-upside-down",
    "This keeps the common words and drops the rare ones. Look at which of t and f is on top.",
    ("t / shares", "shares / t"),
)
keep_probabilities.mistake(
    "another-formula",
    "This is the variant in word2vec's own program, with an extra t / f. Here we use equation (2).",
    ("np.sqrt(t / shares)", "np.sqrt(t / shares) + t / shares"),
)
keep_probabilities.mistake("min-not-entry-by-entry", ENTRY_BY_ENTRY, ("np.minimum", "min"))
keep_probabilities.mistake("min-not-entry-by-entry", None, ("np.minimum", "np.min"))
keep_probabilities.mistake(
    "share-needs-brackets",
    "`t / counts / total` divides by the total where it should multiply. Work out the shares first, and "
    "then divide t by them.",
    ("t / shares", "t / counts / np.sum(counts)"),
)


@keep_probabilities.right
def word_by_word(counts, t):
    return [min(1, (t * sum(counts) / count) ** 0.5) for count in counts]


@keep_probabilities.right
def with_a_clip(counts, t):
    return np.sqrt(t * counts.sum() / counts.astype(np.float32)).clip(0, 1)


@keep_probabilities.right
def only_the_common_words(counts, t):
    f = counts / counts.sum()
    keep = np.ones(len(f))
    keep[f > t] = np.sqrt(t) / np.sqrt(f[f > t])
    return keep


# subsample

subsample = Exercise(
    "subsample",
    hints=[
        "`keep` has one probability for each word of the vocabulary. Index it with `ids` to get one for each "
        "position in the text.",
        "`rng.random(k)` draws k uniform numbers. Comparing two arrays gives True or False at each position, "
        "and indexing an array with such a mask keeps the True positions, in order.",
    ],
)


@subsample.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    for V in (3, 4):
        keep = rng.permutation([1.0, *rng.uniform([0.15, 0.7, 0.3], [0.3, 0.85, 0.4])[: V - 1].round(2)])
        yield Case(np.tile(rng.permutation(V), 2), keep, generator(rng))


@subsample.probe
def _(f: Function, ids: np.ndarray, keep: np.ndarray, rng: Expr) -> dict[str, Any]:
    short, text = np.asarray(f(ids, keep, rng)), np.tile(ids, 500)
    first, again, other = (f(text[:200], keep, r) for r in (rng, rng, Expr("np.random.default_rng(0)")))
    kept = np.asarray(f(text, keep, rng))
    rest = iter(text.tolist())
    is_text = short.ndim == kept.ndim == 1 and kept.dtype.kind in "iu" and kept.size > 0
    rates = np.array([np.sum(kept == word) / np.sum(text == word) for word in range(len(keep))])
    is_mixed = is_text and bool(((rates > 0) & (rates < 1))[keep < 1].all())
    return {
        "it returns word indices from the text, in their order": is_text
        and all(word in rest for word in kept.tolist()),
        "each occurrence gets its own draw": is_mixed,
        # Each word occurs 1,000 times, so the margin is over six standard deviations.
        "in a long text, each word survives at its rate in keep": is_text
        and bool(np.abs(rates - keep).max() < 0.1 and (rates[keep == 1] == 1).all()),
        "the draws come from rng": is_mixed
        and np.array_equal(first, again)
        and not np.array_equal(first, other),
    }


subsample.mistake(
    "wrong-rates",
    "Words survive at the wrong rates. An occurrence of word w stays when its uniform draw is below "
    "`keep[w]`. Is your comparison the right way round, and is it with that word's own probability?",
    (" < ", " > "),
)
subsample.mistake("wrong-rates", None, ("keep[ids]", "keep.mean()"))
subsample.mistake(
    "one-draw-a-word",
    "A word is either kept everywhere or deleted everywhere. Draw one number for each position in the text.",
    ("rng.random(len(ids))", "rng.random(len(keep))[ids]"),
)
subsample.mistake("one-draw-a-word", None, ("rng.random(len(ids))", "rng.random()"))
subsample.mistake(
    "not-the-words",
    "The result is not a flat array of the surviving words' indices, as integers. If it is a mask, or "
    "positions in the text, use it to pick the words out of `ids`. A mask must hold True and False, not 1 "
    "and 0. And an array that starts as `np.array([])` holds floats.",
    ("ids[rng.random(len(ids)) < keep[ids]]", "rng.random(len(ids)) < keep[ids]"),
)
subsample.mistake(
    "order-lost",
    "The right words survive, but not in the text's order. Windows depend on that order.",
    ("ids[rng.random(len(ids)) < keep[ids]]", "np.sort(ids[rng.random(len(ids)) < keep[ids]])"),
)
subsample.mistake(
    "not-the-words",
    None,
    ("ids[rng.random(len(ids)) < keep[ids]]", "np.flatnonzero(rng.random(len(ids)) < keep[ids])"),
)
subsample.mistake(
    "keep-not-looked-up",
    "`keep` has an entry for each word of the vocabulary, not for each position in the text. Look up each "
    "position's probability first.",
    ("keep[ids]", "keep"),
)
subsample.mistake("ignores-rng", OWN_GENERATOR, ("rng.random", "np.random.random"))
subsample.mistake("ignores-rng", None, ("rng.random", "np.random.default_rng(0).random"))
subsample.mistake("not-the-words", None, ("keep[ids]]", "keep[ids]].astype(float)"))


@subsample.right
def with_a_loop(ids, keep, rng):
    return [w for w in ids if rng.uniform() <= keep[w]]


@subsample.right
def with_coin_tosses(ids, keep, rng):
    return ids[rng.binomial(1, keep[ids]) == 1]


@subsample.right
def by_deleting(ids, keep, rng):
    dropped = rng.random(ids.shape, dtype=np.float32) < 1 - keep[ids]
    return np.delete(ids, np.flatnonzero(dropped)).astype(np.int32)


# noise_distribution

noise_distribution = Exercise(
    "noise_distribution",
    hints=[
        "`**` raises every entry of an array to a power.",
        "Take the power first, and divide by the total of those new numbers. Does your result add up to 1?",
    ],
)


@noise_distribution.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([81, 16, 1]), 0.75, note=BY_HAND)
    for V, power in [(5, 0.5), (4, 0.0), (6, 1.0)]:
        yield Case(draw_counts(rng, V), power)


noise_distribution.mistake(
    "not-normalised",
    "These do not add up to 1. Equation (3) divides by a total.",
    (" / np.sum(weights)", ""),
)
noise_distribution.mistake(
    "wrong-total",
    "These do not add up to 1, because the total is taken before the power. In equation (3), each count is "
    "raised to the power first, and those are added up.",
    ("np.sum(weights)", "np.sum(counts)"),
)
noise_distribution.mistake("wrong-total", None, ("np.sum(weights)", "np.sum(counts) ** power"))
noise_distribution.mistake(
    "power-fixed", "The power is always 0.75. Use the argument `power`.", ("**power", "**0.75")
)
noise_distribution.mistake(
    "no-power",
    "These are the plain word frequencies. Each count must be raised to the power, with `**`.",
    ("counts**power", "counts"),
)
noise_distribution.mistake("no-power", None, ("**power", "*power"))


@noise_distribution.right
def from_the_shares(counts, power=0.75):
    noise = np.power(counts / counts.sum(), power)
    noise /= noise.sum()
    return noise


@noise_distribution.right
def with_lists(counts, power=0.75):
    weights = [float(count) ** power for count in counts]
    return [weight / sum(weights) for weight in weights]


@noise_distribution.right
def through_logs(counts, power=0.75):
    logs = power * np.log(counts)
    return np.exp(logs - np.logaddexp.reduce(logs))


# draw_negatives

draw_negatives = Exercise(
    "draw_negatives",
    hints=[
        "You are choosing among the indices 0 to V - 1, not among the probabilities. How do you find V?",
        "`rng.choice` takes the probabilities as `p`, and the shape of its result as `size`. One call can "
        "draw them all.",
    ],
)


@draw_negatives.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(rng.permutation([0.625, 0.25, 0.0625, 0.0625]), 2, 3, generator(rng))
    yield Case(rng.permutation([0.5, 0.25, 0.125, 0.0625, 0.03125, 0.03125]), 1, 4, generator(rng))


@draw_negatives.probe
def _(f: Function, noise: np.ndarray, m: int, K: int, rng: Expr) -> dict[str, Any]:
    few = np.asarray(f(noise, m, K, rng))
    first, again, other = (f(noise, 20, K, r) for r in (rng, rng, Expr("np.random.default_rng(0)")))
    many = np.asarray(f(noise, 1200, K, rng))
    is_words = many.dtype.kind in "iu" and bool(np.isin(many, range(len(noise))).all())
    shares = np.array([np.mean(many == word) for word in range(len(noise))])
    table = many if many.ndim == 2 else many.reshape(-1, K)
    # Independent draws match with probability shares @ shares. The margins are about 6 standard deviations.
    equal = np.array([np.mean(table[1:] == table[:-1]), np.mean(table[:, 1:] == table[:, :-1])])
    return {
        "the shape is (m, K)": few.shape == (m, K) and many.shape == (1200, K),
        "the entries are integer word indices": is_words,
        "over many examples, each word comes up at its rate in noise": is_words
        and bool(shares.min() > 0 and np.abs(shares - noise).max() < 0.05),
        "every entry is an independent draw": is_words
        and bool(shares.max() < 1 and np.abs(equal - shares @ shares).max() < 0.07),
        "the draws come from rng": np.array_equal(first, again) and not np.array_equal(first, other),
    }


draw_negatives.mistake(
    "noise-ignored",
    "The words do not come up at the rates in `noise`. Unless it is given probabilities, `choice` makes all "
    "words equally likely. And `noise` already has its power, so use it as it is.",
    (", p=noise", ""),
)
draw_negatives.mistake("noise-ignored", None, ("p=noise", "p=noise**0.75 / np.sum(noise**0.75)"))
draw_negatives.mistake(
    "not-indices",
    "The entries are not integer word indices. Given an array, `choice` picks from its values. Given a "
    "number V, it picks from 0 to V - 1.",
    ("len(noise)", "noise"),
)
draw_negatives.mistake(
    "wrong-shape",
    "There should be a row for each example, and K entries in it.",
    ("size=(m, K)", "size=(K, m)"),
)
draw_negatives.mistake("wrong-shape", None, ("size=(m, K)", "size=m * K"))
draw_negatives.mistake(
    "p-not-named",
    "An array has landed where one True or False is wanted. The third argument of `choice` is `replace`, so "
    "pass the probabilities by name, as `p=`.",
    ("size=(m, K), p=noise", "(m, K), noise"),
)
draw_negatives.mistake("ignores-rng", OWN_GENERATOR, ("rng.choice", "np.random.choice"))
draw_negatives.mistake("ignores-rng", None, ("rng.choice", "np.random.default_rng(0).choice"))
draw_negatives.mistake(
    "draws-copied",
    "One draw is copied across a row. Each of an example's K impostors needs a draw of its own.",
    ("size=(m, K), p=noise)", "size=(m, 1), p=noise).repeat(K, axis=1)"),
)


@draw_negatives.wrong(
    "not-independent",
    "The entries depend on one another. Do not share one set of impostors among the examples, and do not "
    "forbid repeats: a common word should often come up twice in a row.",
)
def without_replacement(noise, m, K, rng):
    return np.argsort(rng.exponential(size=(m, len(noise))) / noise)[:, :K]


draw_negatives.mistake(
    "not-independent", None, ("size=(m, K), p=noise)", "size=(1, K), p=noise).repeat(m, axis=0)")
)


@draw_negatives.right
def from_the_running_total(noise, m, K, rng):
    return np.searchsorted(np.cumsum(noise), rng.random((m, K)))


@draw_negatives.right
def a_column_at_a_time_as_lists(noise, m, K, rng):
    return list(zip(*[rng.choice(np.arange(noise.size), m, p=noise).tolist() for _ in range(K)], strict=True))


@draw_negatives.right
def counted_then_shuffled(noise, m, K, rng):
    words = np.repeat(np.arange(len(noise), dtype=np.int32), rng.multinomial(m * K, noise))
    return rng.permutation(words).reshape(m, K)


# log_sigmoid

log_sigmoid = Exercise(
    "log_sigmoid",
    hints=[
        "Write equation (6) as it stands. `sigmoid` does not appear in it.",
        "`np.minimum` and `np.abs` work entry by entry. As a test, a score of 0 should give -0.693, and one "
        "of -800 should give -800.",
    ],
)


@log_sigmoid.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([-2.0, 0.0, 0.5, 3.0]))
    yield Case((3 * signed(rng, 2, 3)).round(1))
    yield Case(np.array([-800, -40, 40, 800]) + signed(rng, 4).round(1), aspect="large scores")


STABLE = "np.minimum(s, 0) - np.log1p(np.exp(-np.abs(s)))"
log_sigmoid.mistake(
    "log-after-rounding",
    "This is right until the score is very negative. Then the sigmoid rounds to 0, or exp(-s) overflows, "
    "before the log is taken. Equation (6) avoids both.",
    (STABLE, "np.log(sigmoid(s))"),
)
log_sigmoid.mistake("log-after-rounding", None, (STABLE, "-np.log(1 + np.exp(-s))"))
log_sigmoid.mistake(
    "overflow",
    "exp(s) overflows for a large positive score. Equation (6) only ever exponentiates -|s|.",
    (STABLE, "s - np.log(1 + np.exp(s))"),
)
log_sigmoid.mistake(
    "epsilon-in-the-log",
    "A tiny number inside the log keeps it finite, but puts a floor under it: -40 and -800 get about the "
    "same answer. Equation (6) needs no such help.",
    (STABLE, "np.log(sigmoid(s) + 1e-12)"),
)
for epsilon in ("1e-8", "1e-9", "1e-10", "1e-15"):
    log_sigmoid.mistake("epsilon-in-the-log", None, (STABLE, f"np.log(sigmoid(s) + {epsilon})"))
log_sigmoid.mistake(
    "sign-flipped",
    "Every sign is flipped. A probability is at most 1, so its log is never positive.",
    (STABLE, "np.logaddexp(0, -s)"),
)
log_sigmoid.mistake(
    "score-negated",
    "This is the log of sigmoid(-s). A large positive score should give nearly 0.",
    (STABLE, "-np.logaddexp(0, s)"),
)
log_sigmoid.mistake(
    "maximum-for-minimum",
    "The first term of equation (6) keeps the negative scores, and yours keeps the positive ones.",
    ("minimum", "maximum"),
)
log_sigmoid.mistake(
    "one-added-twice", "`np.log1p(x)` is already the log of 1 + x.", ("log1p(np.exp", "log1p(1 + np.exp")
)
log_sigmoid.mistake("min-not-entry-by-entry", ENTRY_BY_ENTRY, ("np.minimum", "min"))
log_sigmoid.mistake("min-not-entry-by-entry", None, ("np.minimum", "np.min"))
log_sigmoid.mistake(
    "wrong-exponent",
    "The exponent in equation (6) is -|s|, which is never positive. It needs both the absolute value and "
    "the minus sign.",
    ("-np.abs(s)", "-s"),
)
log_sigmoid.mistake("wrong-exponent", None, ("-np.abs(s)", "np.abs(s)"))


@log_sigmoid.right
def with_logaddexp(s):
    return -np.logaddexp(0, -s)


@log_sigmoid.right
def in_two_branches(s):
    return np.where(s >= 0, -np.log(1 + np.exp(-s)), s - np.log(1 + np.exp(s)))


@log_sigmoid.right
def from_the_safe_side(s):
    s = np.asarray(s, dtype=np.float32)
    return (s - abs(s)) / 2 + np.log(sigmoid(abs(s)))


# sampled_loss

sampled_loss = Exercise(
    "sampled_loss",
    hints=[
        "First get the scores, and check that their shape is (m, 1 + K).",
        "Column 0 of the scores belongs to the real words, and the other columns to the impostors. Equation "
        "(5) treats the two differently: watch the sign inside the sigmoid.",
        "Use your `log_sigmoid` for both parts. Then add everything up, over the examples too.",
    ],
)


def vectors(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[1.0, 2.0]]), np.array([[[1.0, 0.5], [1.0, -1.0]]]), note=BY_HAND)
    for m, K, N in [(2, 3, 5), (5, 2, 4)]:
        yield Case(signed(rng, m, N), signed(rng, m, 1 + K, N), note=f"m={m}, K={K}, N={N}")
    yield Case(signed(rng, 3, 2), signed(rng, 3, 1, 2), note="m=3, K=0, N=2", aspect="no impostors")


@sampled_loss.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield from vectors(rng)
    u = (np.array([[[-20, -25], [30, 15], [-10, -30]]]) + signed(rng, 1, 3, 2)).round(1)
    yield Case(np.array([[20.0, 25.0]]), u, note="scores near 1000", aspect="large scores")


REAL, IMPOSTORS = "log_sigmoid(s[:, 0])", "log_sigmoid(-s[:, 1:])"
MEAN_NOT_SUM = (
    "This is for the mean over the batch. In this lesson the loss is the sum, so nothing is divided."
)
sampled_loss.mistake("mean-for-sum", MEAN_NOT_SUM, ("return -", "return (-"), ("1:]))", "1:]))) / len(h)"))
sampled_loss.mistake(
    "impostors-averaged",
    "The impostors' terms are averaged. Equation (5) adds up all K of them.",
    (IMPOSTORS, f"{IMPOSTORS}.mean(axis=1)"),
)
sampled_loss.mistake(
    "impostors-treated-as-real",
    "Every candidate is rewarded for a high score. For an impostor the truth is 'not real', whose "
    "probability is sigmoid(-s).",
    ("-s[:, 1:]", "s[:, 1:]"),
)
sampled_loss.mistake(
    "real-word-also-an-impostor",
    "Column 0 is charged as an impostor too. The impostors start at column 1.",
    ("-s[:, 1:]", "-s"),
)
sampled_loss.mistake(
    "real-word-last",
    "You take the last candidate for the real word. It comes first.",
    ("s[:, 0]", "s[:, -1]"),
    ("s[:, 1:]", "s[:, :-1]"),
)
sampled_loss.mistake(
    "rows-for-columns",
    "You split the scores into the first example and the rest. The real words are the first column.",
    ("s[:, 0]", "s[0]"),
    ("s[:, 1:]", "s[1:]"),
)
sampled_loss.mistake(
    "sign-flipped",
    "A loss is never negative. Both terms of equation (5) have a minus sign.",
    ("return -", "return "),
    (" - np.sum", " + np.sum"),
)
sampled_loss.mistake(
    "minus-outside-the-sigmoid",
    "The impostors' minus sign has moved outside. The log of sigmoid(-s) is not minus the log of sigmoid(s).",
    (IMPOSTORS, "-log_sigmoid(s[:, 1:])"),
)
sampled_loss.mistake(
    "log-after-rounding",
    "This is right until a score is large, and then it takes the log of 0. You wrote `log_sigmoid` for this.",
    (REAL, "np.log(sigmoid(s[:, 0]))"),
    (IMPOSTORS, "np.log(1 - sigmoid(s[:, 1:]))"),
)
sampled_loss.mistake(
    "real-word-charged-K-times",
    "The real word's term is added to each impostor's, so it counts K times. Add up the impostors' terms "
    "first.",
    (f"np.sum({REAL}) - np.sum({IMPOSTORS})", f"np.sum(log_sigmoid(s[:, :1]) + {IMPOSTORS})"),
)
sampled_loss.mistake(
    "one-loss-an-example",
    "You have one number for each example. Add those up too, so that the batch has a single loss.",
    (f"np.sum({REAL})", REAL),
    (IMPOSTORS, f"{IMPOSTORS}, axis=1"),
)


@sampled_loss.right
def with_signs_and_einsum(h, u):
    signs = np.where(np.arange(u.shape[1]) == 0, 1, -1)
    return float(-log_sigmoid(signs * np.einsum("mn,mkn->mk", h, u)).sum())


@sampled_loss.right
def candidate_by_candidate(h, u):
    loss = 0
    for i in range(len(h)):
        for j, vector in enumerate(u[i]):
            loss += np.logaddexp(0, vector.dot(h[i]) * (1 if j else -1))
    return loss


@sampled_loss.right
def with_stacked_products(h, u):
    s = (u @ h[..., None]).astype(np.float32)
    return -log_sigmoid(-s).sum(axis=(0, 1)) - s[:, 0].sum()


# sampled_gradients

sampled_gradients = Exercise(
    "sampled_gradients",
    outputs=("grad_h", "grad_u"),
    hints=[
        "Compute the scores as before, and then the errors of equation (7), shape (m, 1 + K). Only column 0 "
        "has the label 1.",
        "Give the errors a last axis of length 1, so that they have shape (m, 1 + K, 1). Each error then "
        "multiplies a whole vector.",
        "grad_h adds up over the candidates, so it loses that axis. grad_u has no sum in it.",
    ],
)
sampled_gradients.cases(vectors)

sampled_gradients.mistake(
    "no-labels",
    "The real word is treated as one more impostor. Its error in equation (7) has a label of 1 subtracted.",
    ("delta[:, 0] -= 1", "pass"),
)
sampled_gradients.mistake(
    "all-labelled-real",
    "Every candidate has 1 subtracted. Only the real word, in column 0, has the label 1.",
    ("delta[:, 0] -= 1", "delta -= 1"),
)
sampled_gradients.mistake(
    "rows-for-columns",
    "The label 1 went to the whole first example. It belongs to the first column: each example's real word.",
    ("delta[:, 0] -= 1", "delta[0] -= 1"),
)
sampled_gradients.mistake(
    "sign-flipped",
    "Every sign is flipped. Equation (7) is prediction minus truth; the step downhill comes later.",
    ("return grad_h, grad_u", "return -grad_h, -grad_u"),
)
sampled_gradients.mistake(
    "mean-for-sum", MEAN_NOT_SUM, ("return grad_h, grad_u", "return grad_h / len(h), grad_u / len(h)")
)
sampled_gradients.mistake(
    "candidates-averaged",
    "grad_h is a mean over the candidates. Equation (8) adds them up.",
    ("np.sum(delta", "np.mean(delta"),
)
sampled_gradients.mistake(
    "no-sigmoid", "The errors use the raw scores. Equation (7) uses their sigmoids.", ("= sigmoid(", "= (")
)
sampled_gradients.mistake(
    "log-sigmoid-for-sigmoid",
    "The errors use `log_sigmoid`. The log went when we differentiated: equation (7) has the plain sigmoid.",
    ("= sigmoid(", "= log_sigmoid("),
)
sampled_gradients.mistake(
    "own-vector",
    "grad_u is built from `u`. The slope of a dot product with respect to one vector is the other vector.",
    ("None] * h[:, None, :]", "None] * u"),
)
sampled_gradients.mistake("wrong-order", None, ("return grad_h, grad_u", "return grad_u, grad_h"))


@sampled_gradients.right
def with_labels_and_einsum(h, u):
    labels = np.eye(1, u.shape[1])
    errors = 1 / (1 + np.exp(-np.einsum("mkn,mn->mk", u, h))) - labels
    return np.einsum("mk,mkn->mn", errors, u), np.einsum("mk,mn->mkn", errors, h)


@sampled_gradients.right
def with_loops(h, u):
    grad_h, grad_u = np.zeros(h.shape, np.float32), np.zeros(u.shape, np.float32)
    for i, j in np.ndindex(u.shape[:2]):
        error = sigmoid(u[i, j] @ h[i]) - (j == 0)
        grad_h[i] += error * u[i, j]
        grad_u[i, j] = error * h[i]
    return [grad_h, grad_u]


@sampled_gradients.right
def real_and_impostors_apart(h, u):
    s = u @ h[:, :, None]
    errors = np.concatenate([-sigmoid(-s[:, :1]), np.exp(log_sigmoid(s[:, 1:]))], axis=1)
    return (errors.transpose(0, 2, 1) @ u)[:, 0], errors @ h[:, None]


# update_rows

update_rows = Exercise(
    "update_rows",
    in_place=True,
    hints=[
        "`np.add.at` works on rows too. Give it the table, the indices, and one row of values for each "
        "index.",
        "To subtract, add the negative. Do not assign its result to anything: it changes the table itself.",
    ],
)


@update_rows.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.ones((3, 2)), np.array([0, 2, 0]), np.array([[1.0, 2], [4, -4], [3, 6]]), 0.5)
    W, rows, grads = signed(rng, 7, 3), indices(rng, 7, 1, 5)[0], signed(rng, 5, 3)
    yield Case(W, rows, grads, 0.3, note="V=7, N=3, 5 rows with repeats")
    yield Case(W, rows, grads, 0.3, True, note="V=7, N=3, 5 rows with repeats", aspect="the other arguments")


@update_rows.probe
def _(
    f: Function, W: np.ndarray, rows: np.ndarray, grads: np.ndarray, lr: float, watch_others: bool = False
) -> dict[str, Any]:
    before = rows.tolist(), grads.tolist()
    f(W, rows, grads, lr)
    if watch_others:
        return {"rows and grads are left unchanged": before == (rows.tolist(), grads.tolist())}
    return {"W": W}


UPDATE = "np.add.at(W, rows, -lr * grads)"
update_rows.mistake("repeats-lost", LOST_UPDATES, (UPDATE, "W[rows] -= lr * grads"))
update_rows.mistake(
    "not-in-place",
    "The caller's `W` has not changed. `W = ...` only points your own name at a new array, and `W[rows]` on "
    "its own is a copy. Write into the table that was passed in.",
    (UPDATE, f"W = W.copy(); {UPDATE}; return W"),
)
update_rows.mistake(
    "ascent", "The rows move uphill. The step is subtracted, and `np.add.at` adds.", ("-lr", "lr")
)
update_rows.mistake("lr-ignored", "Each step is the whole gradient. Scale it by `lr`.", ("-lr * ", "-"))
update_rows.mistake(
    "repeats-averaged",
    "A repeated row gets the mean of its steps. It should get their sum.",
    ("-lr * grads", "-lr * grads / np.bincount(rows)[rows, None]"),
)
update_rows.mistake(
    "changes-grads",
    "`W` is right, but the caller's `grads` has changed too. `*=` writes into the array that was passed in.",
    (UPDATE, "grads *= -lr; np.add.at(W, rows, grads)"),
)


@update_rows.right
def one_row_at_a_time(W, rows, grads, lr):
    for row, grad in zip(rows, grads, strict=True):
        W[row] -= lr * grad


@update_rows.right
def subtracting_and_returning(W, rows, grads, lr):
    np.subtract.at(W, rows, (lr * grads).astype(np.float32))
    return W


@update_rows.right
def totalled_first(W, rows, grads, lr):
    distinct = np.unique(rows)
    W[distinct] -= lr * ((distinct[:, None] == rows) @ grads)


# train_step

train_step = Exercise(
    "train_step",
    in_place=True,
    hints=[
        "Most lines are one call to an earlier exercise. Start with `h`, `u`, the loss and the two "
        "gradients, and print their shapes.",
        "For `W_out`, flatten `candidates` to one axis, and reshape `grad_u` to two, keeping the last.",
        "For `W_in`, each row of `grad_h` is divided by n and needed n times running: a, a, b, b. "
        "`np.repeat` along axis 0 does that, whereas `np.tile` gives a, b, a, b.",
    ],
)


@train_step.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    for V, N, m, n, K, lr in [(5, 3, 2, 4, 2, 0.5), (8, 5, 3, 2, 3, 0.3), (6, 2, 4, 1, 2, 0.2)]:
        yield Case(
            *(signed(rng, V, N), signed(rng, V, N), indices(rng, V, m, n), indices(rng, V, m, 1 + K), lr),
            note=f"V={V}, N={N}, m={m}, n={n}, K={K}, lr={lr}",
        )


@train_step.probe
def _(
    f: Function, W_in: np.ndarray, W_out: np.ndarray, contexts: np.ndarray, candidates: np.ndarray, lr: float
) -> dict[str, Any]:
    return {"the loss": f(W_in, W_out, contexts, candidates, lr), "W_out": W_out, "W_in": W_in}


STEP_OUT = "update_rows(W_out, candidates.ravel(), grad_u.reshape(-1, N), lr)"
STEP_IN = "update_rows(W_in, contexts.ravel(), np.repeat(grad_h / n, n, axis=0), lr)"
train_step.mistake(
    "not-shared-out",
    "Each context word gets the whole of grad_h. By equation (9), it gets one nth.",
    ("grad_h / n", "grad_h"),
)
train_step.mistake(
    "always-four-words",
    "grad_h is divided by 4, but a context can have any number of words. Take n from the shape of "
    "`contexts`.",
    ("grad_h / n", "grad_h / 4"),
)
train_step.mistake(
    "gradients-out-of-order",
    "Context words get other examples' gradients. `contexts.ravel()` lists all of one example's words before "
    "the next's, so each row of grad_h must come n times running.",
    ("np.repeat(grad_h / n, n, axis=0)", "np.tile(grad_h / n, (n, 1))"),
)
train_step.mistake("repeats-lost", LOST_UPDATES, (STEP_OUT, "W_out[candidates] -= lr * grad_u"))
train_step.mistake("repeats-lost", None, (STEP_IN, "W_in[contexts] -= lr * grad_h[:, None] / n"))
train_step.mistake(
    "repeats-lost",
    None,
    (STEP_OUT, "W_out[candidates] -= lr * grad_u"),
    (STEP_IN, "W_in[contexts] -= lr * grad_h[:, None] / n"),
)
train_step.mistake(
    "table-never-updated",
    "A table comes back just as it was. Both `W_in` and `W_out` must change, in place.",
    (STEP_IN, "pass"),
)
train_step.mistake("table-never-updated", None, (STEP_OUT, "pass"))
train_step.mistake("table-never-updated", None, (STEP_OUT, "pass"), (STEP_IN, "pass"))
train_step.mistake(
    "candidates-from-W_in",
    "The candidates' vectors come from `W_in`. That table is for the given words; candidates are in `W_out`.",
    ("u = W_out[", "u = W_in["),
)
train_step.mistake(
    "loss-after-the-step",
    "The loss is measured after the tables change. Return the one from before the step.",
    ("return loss", "return sampled_loss(average_context(W_in, contexts), W_out[candidates])"),
)
train_step.mistake(
    "mean-for-sum",
    "You return the mean loss. Return the batch's sum, as `sampled_loss` gives it.",
    ("return loss", "return loss / len(h)"),
)
train_step.mistake(
    "no-return", "Both tables are right. Now hand back the loss, with a `return`.", ("return loss", "pass")
)
train_step.mistake(
    "repeat-without-an-axis",
    "With no `axis`, `np.repeat` repeats single numbers, which scrambles the vectors. Repeat whole rows.",
    ("n, axis=0)", "n).reshape(-1, N)"),
)


@train_step.right
def a_column_at_a_time(W_in, W_out, contexts, candidates, lr):
    h, u = average_context(W_in, contexts), W_out[candidates]
    grad_h, grad_u = sampled_gradients(h, u)
    for words in contexts.T:
        update_rows(W_in, words, grad_h, lr / contexts.shape[1])
    for j in range(candidates.shape[1]):
        update_rows(W_out, candidates[:, j], grad_u[:, j], lr)
    return float(sampled_loss(h, u))


@train_step.right
def with_broadcasting(W_in, W_out, contexts, candidates, lr):
    h = W_in[contexts].mean(axis=1)
    loss = sampled_loss(h, W_out[candidates])
    grad_h, grad_u = sampled_gradients(h, W_out[candidates])
    np.subtract.at(W_in, contexts, lr * grad_h[:, None] / len(contexts[0]))
    np.subtract.at(W_out, candidates, lr * grad_u)
    return np.float32(loss)


@train_step.right
def an_example_at_a_time_from_copies(W_in, W_out, contexts, candidates, lr):
    old_in, old_out, loss = W_in.copy(), W_out.copy(), 0
    for words, chosen in zip(contexts, candidates, strict=True):
        h, u = average_context(old_in, words[None]), old_out[chosen][None]
        loss += sampled_loss(h, u)
        grad_h, grad_u = sampled_gradients(h, u)
        update_rows(W_out, chosen, grad_u[0], lr)
        for word in words:
            W_in[word] -= lr * grad_h[0] / len(words)
    return loss


# skipgram_pairs

skipgram_pairs = Exercise(
    "skipgram_pairs",
    hints=[
        "The real words are all the entries of `contexts`, laid out flat. Which centre goes with each?",
        "Each centre is needed once for every word around it, as with the gradients in `train_step`. Then "
        "give that array a second axis, of length 1.",
    ],
)


@skipgram_pairs.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[1, 2], [3, 4]]), np.array([7, 8]))
    for m, C in [(3, 2), (4, 3)]:
        yield Case(indices(rng, 9, m, 2 * C), rng.permutation(9)[:m], note=f"{m} windows, C={C}")
    a, b, c = rng.permutation(9)[:3]
    yield Case(np.array([[a, b], [c, b], [a, b]]), np.array([a, c, a]), note="a window that comes twice")


@skipgram_pairs.probe
def _(f: Function, contexts: np.ndarray, centres: np.ndarray) -> dict[str, Any]:
    given, real = map(np.asarray, f(contexts, centres))
    shapes = (given.shape, real.shape) == ((contexts.size, 1), (contexts.size,))
    return {
        "given is a column and real is flat, each with an integer for every context word": shapes
        and {given.dtype.kind, real.dtype.kind} <= {"i", "u"},
        "the sorted (given, real) pairs": np.array(sorted(zip(given.flat, real.flat, strict=False))),
    }


skipgram_pairs.mistake(
    "pairs-mismatched",
    "Centres are paired with other windows' words. Flattening `contexts` lists one whole window before the "
    "next, so each centre must come several times running.",
    ("np.repeat", "np.tile"),
)
skipgram_pairs.mistake(
    "roles-swapped",
    "The context words are given and the centre is judged. Skip-gram goes the other way.",
    ("return given, contexts.ravel()", "return contexts.reshape(-1, 1), given.ravel()"),
)
skipgram_pairs.mistake(
    "wrong-shape-or-type",
    "The pairs are right. But `given` must have shape (m * 2C, 1) and `real` shape (m * 2C,), and both must "
    "hold integers, since they will be used as indices.",
    ("[:, None]", ""),
)
skipgram_pairs.mistake("wrong-shape-or-type", None, ("contexts.ravel()", "contexts.ravel().astype(float)"))
skipgram_pairs.mistake(
    "always-four-words",
    "Each centre is used 4 times, but C can be anything. Take 2C from the shape of `contexts`.",
    ("contexts.shape[1]", "4"),
)


@skipgram_pairs.right
def with_two_loops(contexts, centres):
    given, real = [], []
    for centre, words in zip(centres, contexts, strict=True):
        for word in words:
            given.append([centre])
            real.append(word)
    return given, real


@skipgram_pairs.right
def position_by_position(contexts, centres):
    return np.tile(centres, contexts.shape[1]).reshape(-1, 1), contexts.T.flatten()


@skipgram_pairs.right
def by_broadcasting(contexts, centres):
    pairs = np.stack(np.broadcast_arrays(centres[:, None], contexts), axis=-1).reshape(-1, 2)
    return [pairs[:, :1].astype(np.int32), pairs[:, 1]]


# The predictions, which carry no points. Each question is in the text above its `ask`.

Choice(
    "tenfold_vocabulary",
    graded=False,
    right="b",
    options=[
        (
            "Both grow about tenfold",
            "The table grows, but looking up 6 of its rows takes the same arithmetic however many rows "
            "there are.",
        ),
        (
            "Only the time for all the words grows much",
            "It needs ten times as many scores. The other way still needs 6 for each window.",
        ),
        (
            "Neither changes much, since it is one matrix product",
            "One line of NumPy is not one operation. That product makes N multiplications for each word "
            "and each window.",
        ),
    ],
)

Choice(
    "lookup_shape",
    graded=False,
    right="c",
    options=[
        (
            "`(1, 3)`",
            "That is the shape of the indices. Each of them is then replaced by a row of 2 numbers.",
        ),
        (
            "`(3, 2)`",
            "The indices `[2, 0, 0]` would give that. These have a second pair of brackets, and the "
            "result keeps that axis.",
        ),
        ("`(1, 3, 2)`", "The shape of the indices, (1, 3), and then the length of a row, 2."),
    ],
)

Choice(
    "survivors",
    graded=False,
    right=["b", "d"],
    options=[
        ("a", "It is 1.7% of the text, so by (2) it is kept about one time in six."),
        (
            "horse",
            "It comes three times in this line, but what counts is its share of all the plays. That is "
            "0.03%, below t, so it is always kept.",
        ),
        ("my", "It is 1.5% of the text, so it is kept less than one time in five."),
        ("kingdom", "Its share is about 0.01%, below t, so it is always kept."),
        ("for", "It is 0.9% of the text, so it is kept less than one time in four."),
    ],
)

Choice(
    "repeated_index",
    graded=False,
    right="b",
    options=[
        (
            "`[3. 0. 1.]`",
            "That is what a loop over the indices would give, and what we need. But NumPy reads all the "
            "old values before it writes any.",
        ),
        ("`[1. 0. 1.]`", "Entry 0 is read as 0 three times, and then set to 0 + 1 three times."),
        (
            "An error, because 0 is repeated",
            "NumPy allows repeated indices, and gives no warning. That is what makes this a trap.",
        ),
    ],
)

Choice(
    "first_loss",
    graded=False,
    right="c",
    options=[
        ("0", "A score of 0 is not a loss of 0. It means a probability of 0.5, which is charged ln 2."),
        (
            "ln 2 = 0.69",
            "That is the charge for one candidate. Equation (5) adds up the real word and all 5 impostors.",
        ),
        ("6 ln 2 = 4.16", "Each of the 6 candidates gets a probability of 0.5, and so is charged ln 2."),
        (
            "ln V, about 10",
            "That is where a softmax over all V words would start. This loss never looks at the whole "
            "vocabulary.",
        ),
    ],
)
