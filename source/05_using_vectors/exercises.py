"""How lesson 05's exercises are checked: cases, hints, known mistakes and other right answers."""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any

import numpy as np

from course_utils import sigmoid
from course_utils.authoring import Case, Choice, Exercise

BY_HAND = "the example worked by hand"
WORDS = ["ale", "bed", "cup", "dog", "elm", "fox", "gem", "hat", "ink", "jar", "key", "lute"]
WHOLE_MATRIX = (
    "Without an axis, np.linalg.norm gives one length for a whole matrix. Each row needs to be divided by "
    "its own length."
)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def draw_vectors(rng: np.random.Generator, rows: int, N: int) -> np.ndarray:
    """Signed vectors of very different lengths, so that a missing division shows."""
    lengths = rng.permutation(np.geomspace(0.6, 9, rows))
    return (unit(rng.normal(size=(rows, N))) * lengths[:, None]).round(2)


def draw_words(rng: np.random.Generator, V: int) -> list[str]:
    return rng.permutation(WORDS)[:V].tolist()


# cosine_similarity

cosine_similarity = Exercise(
    "cosine_similarity",
    hints=[
        "You need three numbers: the dot product, and the length of each vector.",
        "u * v multiplies entry by entry and leaves an array. A dot product also adds those entries up.",
        "Look at the lengths before you divide by them. What should you return if one is 0?",
    ],
)


@cosine_similarity.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([3.0, 4.0]), np.array([4.0, 3.0]), note=BY_HAND)
    u, v = draw_vectors(rng, 2, 5)
    yield Case(u, v, note="N=5")
    yield Case(u, (v / np.abs(v).max() * 0.1 - u / 2).round(2), note="nearly opposite vectors")
    yield Case(np.array([1.0, 0.0, 0.0]), np.array([0.5, -0.5, 0.0]) * 2**0.5, note="unit vectors")
    yield Case(np.array([2.0, -3.0, 1.0]), np.array([1.0, 0.0, 2.0]), note="u's entries add up to 0")
    yield Case(np.zeros(5), v, note="u is all zeros", aspect="zero vectors")
    yield Case(u, np.zeros(5), note="v is all zeros", aspect="zero vectors")
    yield Case(np.zeros(3), np.zeros(3), note="both are all zeros", aspect="zero vectors")


LENGTHS = "np.linalg.norm(u) * np.linalg.norm(v)"
cosine_similarity.mistake(
    "dot-product-only",
    "This is the dot product, which grows with the vectors' lengths. Equation (1) divides them out.",
    ("u @ v / lengths", "u @ v"),
)
cosine_similarity.mistake(
    "lost-brackets",
    "This divides by one length and then multiplies by the other: a / b * c means (a / b) * c.",
    ("u @ v / lengths", f"u @ v / {LENGTHS}"),
)
cosine_similarity.mistake(
    "squared-lengths",
    "This divides by the squared lengths. A length is the square root of the sum of the squares.",
    (LENGTHS, "(u @ u) * (v @ v)"),
)
cosine_similarity.mistake(
    "lengths-added",
    "The two lengths are added. In equation (1) they are multiplied.",
    (LENGTHS, "np.linalg.norm(u) + np.linalg.norm(v)"),
)
cosine_similarity.mistake(
    "entrywise-product",
    "u * v multiplies entry by entry, and leaves N numbers. A dot product adds them up.",
    ("u @ v /", "u * v /"),
)
cosine_similarity.mistake(
    "sign-lost",
    "The sign is lost. Vectors that point in opposite directions have a negative cosine.",
    ("u @ v /", "abs(u @ v) /"),
)
cosine_similarity.mistake(
    "zero-vector",
    "A vector of zeros has length 0, and 0 / 0 is nan. Test for that in both vectors, and return 0.",
    ("lengths == 0", "False"),
)
cosine_similarity.mistake("zero-vector", None, ("lengths == 0", "not u.any()"))
cosine_similarity.mistake("zero-vector", None, ("lengths == 0", "not v.any()"))
cosine_similarity.mistake(
    "zero-entry",
    "This returns 0 as soon as one entry is 0. Only a vector that is all zeros has no direction.",
    ("lengths == 0", "not u.all() or not v.all()"),
)
cosine_similarity.mistake(
    "cosine-taken-again",
    "The fraction in equation (1) is already the cosine. There is no need for np.cos.",
    ("u @ v / lengths", "np.cos(u @ v / lengths)"),
)


@cosine_similarity.right
def cosine_with_loops(u, v):
    if not any(u) or not any(v):
        return 0
    dot = sum(u[j] * v[j] for j in range(len(u)))
    return dot / (sum(a * a for a in u) * sum(b * b for b in v)) ** 0.5


@cosine_similarity.right
def cosine_with_an_epsilon(u, v):
    return np.dot(u, v) / (np.linalg.norm(u) * np.linalg.norm(v) + 1e-8)


@cosine_similarity.right
def cosine_of_unit_vectors(u, v):
    u, v = np.float32(u), np.float32(v)
    return np.nan_to_num(np.sum(u / np.linalg.norm(u) * v / np.linalg.norm(v)))


# nearest_neighbours

nearest_neighbours = Exercise(
    "nearest_neighbours",
    hints=[
        "First get V numbers: the cosine similarity of the query with each row.",
        "np.argsort puts the smallest first, and you want the largest first. It gives row numbers, which "
        "you then look up in words.",
        "Drop the excluded words first, and take the first k after that.",
    ],
)


def clear_ranking(rng: np.random.Generator, V: int, N: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """A query and vectors with no near ties, whose best k differ under each likely wrong measure."""
    while True:
        query, vectors = draw_vectors(rng, 2, N)[0], draw_vectors(rng, V, N)
        cosines = unit(vectors) @ unit(query)
        measures = [cosines, vectors @ query, -np.linalg.norm(vectors - query, axis=1), abs(cosines)]
        measures += [cosines / np.linalg.norm(vectors, axis=1), vectors @ query / abs(vectors).sum(axis=1)]
        best = {tuple(np.argsort(-measure)[:k]) for measure in measures}
        if len(best) == len(measures) and np.diff(np.sort(cosines)).min() > 0.002:
            return query, vectors


@nearest_neighbours.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    table = np.array([[0.0, -2.0], [4.0, 3.0], [20.0, 0.0]])
    for exclude in ([], ["near"]):
        yield Case(np.array([3.0, 4.0]), ["away", "near", "long"], table, 2, exclude, note=BY_HAND)
    for V, N, k, ranks in ((9, 4, 6, []), (12, 3, 5, [2, 0, 9])):
        words, (query, vectors) = draw_words(rng, V), clear_ranking(rng, V, N, k)
        order = np.argsort(-unit(vectors) @ query)
        exclude = [words[order[rank]] for rank in ranks]
        yield Case(query, words, vectors, k, exclude, note=f"V={V}, N={N}, {len(exclude)} words excluded")
    yield Case((unit(query) / 2).round(6), words, vectors, 7, [], note="a short query")
    yield Case(vectors[4].copy(), words, vectors, 1, [], note="a word's own vector, with nothing excluded")
    yield Case(query, words, vectors, len(words) - len(exclude), exclude, note="every word that remains")


COSINES = "vectors @ query / np.linalg.norm(vectors, axis=1)"
KEPT = "[words[i] for i in order if words[i] not in exclude][:k]"
nearest_neighbours.mistake(
    "farthest-first",
    "These are the least similar words. np.argsort puts the smallest first.",
    ("argsort(-similarities)", "argsort(similarities)"),
)
nearest_neighbours.mistake(
    "best-last",
    "These are the right words, but in reverse. The most similar comes first.",
    ("[:k]", "[:k][::-1]"),
)
nearest_neighbours.mistake(
    "dot-product-only",
    "The words are ranked by dot product, which favours long vectors. Divide each row's by that row's own "
    "length. (Without an axis, np.linalg.norm gives one length for the whole matrix.)",
    (COSINES, "vectors @ query"),
)
nearest_neighbours.mistake("dot-product-only", None, ("vectors, axis=1", "vectors"))
nearest_neighbours.mistake(
    "straight-line-distance",
    "The words are ranked by their distance from the query, which depends on lengths. Rank by the cosine.",
    (COSINES, "-np.linalg.norm(vectors - query, axis=1)"),
)
nearest_neighbours.mistake(
    "nothing-excluded",
    "Excluded words come back. exclude holds words, not row numbers, and none of them may be returned.",
    (" if words[i] not in exclude", ""),
)
nearest_neighbours.mistake(
    "cut-before-excluding",
    "You take k words and then drop the excluded ones, which leaves too few. Do it the other way round.",
    (KEPT, "[words[i] for i in order[:k] if words[i] not in exclude]"),
)
nearest_neighbours.mistake(
    "first-always-skipped",
    "The best word is always skipped. The query need not be a word's own vector: leave out only what is in "
    "exclude.",
    ("in order if", "in order[1:] if"),
)
nearest_neighbours.mistake("first-always-skipped", None, ("[:k]", "[1 : k + 1]"))
nearest_neighbours.mistake(
    "excluded-set-to-zero",
    "Giving an excluded word the similarity 0 does not remove it: it still beats every negative cosine.",
    ("argsort(-similarities)", "argsort(-similarities * [word not in exclude for word in words])"),
    (" if words[i] not in exclude", ""),
)
nearest_neighbours.mistake(
    "indices-for-words",
    "These are the right rows, as numbers. Look each one up in words.",
    ("[words[i] for", "[i for"),
)
nearest_neighbours.mistake(
    "words-with-scores",
    "Each word comes with its similarity. Return just the words.",
    ("[words[i] for", "[(words[i], similarities[i] / np.linalg.norm(query)) for"),
)
nearest_neighbours.mistake(
    "rows-out-of-step",
    "Leaving out the excluded rows moves the later ones up, so their positions no longer match words. "
    "Drop the same entries from a copy of words, or exclude after sorting.",
    ("argsort(-similarities)", "argsort(-similarities[[word not in exclude for word in words]])"),
    (" if words[i] not in exclude", ""),
)


@nearest_neighbours.right
def neighbours_by_sorting_pairs(query, words, vectors, k, exclude):
    pairs = []
    for i, word in enumerate(words):
        if word not in exclude:
            pairs.append((cosine_similarity(query, vectors[i]), word))
    return [word for _, word in sorted(pairs, reverse=True)[:k]]


@nearest_neighbours.right
def neighbours_as_an_array(query, words, vectors, k, exclude):
    units = np.float32(vectors / np.sqrt((vectors**2).sum(axis=1))[:, None])
    scores = units.dot(query)
    scores[np.isin(words, exclude)] = -np.inf
    return np.array(words)[scores.argsort()[::-1][:k]]


@nearest_neighbours.right
def neighbours_one_at_a_time(query, words, vectors, k, exclude):
    left = {word: cosine_similarity(vectors[words.index(word)], query) for word in set(words) - set(exclude)}
    found = ()
    while len(found) < k:
        found += (np.str_(max(left, key=left.get)),)
        del left[found[-1]]
    return found


# analogy

analogy = Exercise(
    "analogy",
    hints=[
        "Look up the three rows, and divide each by its own length. Then build q, as in equation (2).",
        "Your nearest_neighbours can do the search. How many words do you need, and which are excluded?",
        "nearest_neighbours returns a list, even of one word. The answer here is the word itself.",
    ],
)


def clear_analogy(rng: np.random.Generator, rival: int, N: int) -> Case:
    """A question that a, b or c (`rival` 0, 1 or 2) would win if allowed, and that each slip gets wrong."""
    V = len(WORDS)
    questions = np.array(list(permutations(range(V), 3)))
    banned = np.eye(V)[questions].sum(axis=1)
    while True:
        vectors = draw_vectors(rng, V, N)
        units = unit(vectors)
        (a, b, c), (raw_a, raw_b, raw_c) = units[questions.T], vectors[questions.T]
        cosines = (b - a + c) @ units.T
        allowed = cosines - 99 * banned
        second, first = np.sort(allowed)[:, -2:].T
        fits = (first - second > 0.02) & (
            cosines[np.arange(len(questions)), questions[:, rival]] > first + 0.02
        )
        if rival == 0:
            fits &= np.linalg.norm(b - a + c, axis=1) > 0.2
        else:
            slips = [raw_b - raw_a + raw_c, a - b + c, b + a + c, b - a - c, b - a, b + c, c - a, c]
            scores = [query @ units.T for query in slips] + [(b - a + c) @ vectors.T]
            scores.append((np.floor(b) - np.floor(a) + np.floor(c)) @ units.T)
            answers = np.argmax(np.array(scores) - 999 * banned, axis=2)
            fits &= (answers != allowed.argmax(axis=1)).all(axis=0)
            fits &= answers[0] != answers[len(slips)]  # so that the two slips with lengths can be told apart
        if fits.any():
            words = draw_words(rng, V)
            return Case(
                *(words[i] for i in rng.choice(questions[fits])), words, vectors, note=f"V={V}, N={N}"
            )


@analogy.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    words = ["apple", "man", "queen", "woman", "king"]
    vectors = np.array([[-4.0, 1.0, 0.0], [0.0, 2.0, 0.0], [3.0, 0.0, 4.0], [0.0, 0.0, 1.0], [3.0, 4.0, 0.0]])
    yield Case("man", "woman", "king", words, vectors, note="five words")
    for rival, N in ((2, 4), (1, 5), (0, 3), (2, 3), (1, 4)):
        yield clear_analogy(rng, rival, N)


QUERY = "unit_b - unit_a + unit_c"
UNITS = "rows / np.linalg.norm(rows, axis=1, keepdims=True)"
analogy.mistake(
    "step-reversed",
    "The step goes from b to a. It should go from a to b, and then be added to c.",
    (QUERY, "unit_a - unit_b + unit_c"),
)
analogy.mistake(
    "not-unit-vectors",
    "The longest of the three vectors has the most say. Equation (2) divides each by its own length first.",
    (UNITS, "rows"),
)
analogy.mistake("not-unit-vectors", None, (UNITS, "rows / np.linalg.norm(rows)"))
analogy.mistake(
    "question-word-returned",
    "The answer is one of the question's own words. Exclude all three of them.",
    ("[a, b, c])", "[])"),
)
for kept in ("[c]", "[b, c]", "[a, b]", "[a, c]"):
    analogy.mistake("question-word-returned", None, ("[a, b, c])", f"{kept})"))
analogy.mistake(
    "list-for-word",
    "The word is right, but it is inside a list. Return the word itself.",
    ("[a, b, c])[0]", "[a, b, c])"),
)


@analogy.wrong(
    "dot-product-only", "q is right, but the search uses the dot product, which favours long vectors."
)
def analogy_by_dot_product(a, b, c, words, vectors):
    u = {word: vectors[words.index(word)] / np.linalg.norm(vectors[words.index(word)]) for word in (a, b, c)}
    order = np.argsort(-vectors @ (u[b] - u[a] + u[c]))
    return next(words[i] for i in order if words[i] not in u)


@analogy.right
def analogy_with_a_loop(a, b, c, words, vectors):
    def direction(word):
        vector = vectors[words.index(word)]
        return vector / np.sqrt(vector.dot(vector))

    q = direction(c) + (direction(b) - direction(a))
    best, best_score = None, -2
    for word in words:
        score = cosine_similarity(q, direction(word))
        if score > best_score and word not in (a, b, c):
            best, best_score = word, score
    return best


@analogy.right
def analogy_with_argmax(a, b, c, words, vectors):
    units = np.float32(vectors / np.linalg.norm(vectors, axis=1)[:, None])
    asked = [words.index(word) for word in (a, b, c)]
    scores = units @ (np.array([-1, 1, 1]) @ units[asked])
    scores[asked] = -np.inf
    return np.array(words)[scores.argmax()]


@analogy.right
def analogy_as_three_cosines(a, b, c, words, vectors):
    def cos(first, second):
        return cosine_similarity(vectors[words.index(first)], vectors[words.index(second)])

    return max(set(words) - {a, b, c}, key=lambda word: cos(word, b) - cos(word, a) + cos(word, c))


# logistic_loss

TINY_X, TINY_Y = np.array([[3.0, 1.0], [1.0, 1.0], [2.0, 1.0]]), np.array([1.0, 1.0, 0.0])
NO_SIGMOID = "This uses the score z where it needs the probability p. Equation (3) turns one into the other."


def draw_examples(rng: np.random.Generator, m: int, D: int) -> tuple[np.ndarray, np.ndarray]:
    """Signed features that end in a 1, and unevenly many labels of each kind."""
    X = np.column_stack([rng.uniform(-1, 1, (m, D - 1)).round(1), np.ones(m)])
    return X, rng.permutation(np.arange(m) < (m - 1) // 2).astype(float)


def draw_theta(rng: np.random.Generator, D: int) -> np.ndarray:
    return (rng.choice([-1, 1], D) * rng.uniform(0.4, 1.2, D)).round(1)


def examples_and_theta(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(TINY_X, TINY_Y, np.array([1.0, -1.0]), note=BY_HAND)
    for m, D in ((5, 3), (8, 4), (3, 5)):
        yield Case(*draw_examples(rng, m, D), draw_theta(rng, D), note=f"m={m}, D={D}")


logistic_loss = Exercise(
    "logistic_loss",
    hints=[
        "One matrix product gives all m scores. On the tiny example they are 2, 0 and 1.",
        "Each example costs -ln p if its label is 1, and -ln(1 - p) if it is 0. Multiplying by y and by "
        "1 - y chooses between them, for all the examples at once.",
        "For large scores, write both of those costs in terms of z, with np.logaddexp.",
    ],
    rtol=1e-3,
)


@logistic_loss.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield from examples_and_theta(rng)
    # The large scores are on the right side, where a clipped probability is as good as the exact one.
    X = np.column_stack([[800, -800, 45, *rng.uniform(-2, 2, 2).round(1)], np.ones(5)])
    y = np.array([1.0, 0.0, 1.0, 0.0, 1.0])
    yield Case(X, y, np.array([1.0, 0.5]), note="some very large scores", aspect="large scores")
    # On the wrong side, a clip changes the value, so the loss need only be finite.
    X, y = np.array([[800.0, 1.0], [-800.0, 1.0]]), np.array([0.0, 1.0])
    yield Case(X, y, np.array([1.0, 0.5]), True, note="very large scores, both wrong", aspect="large scores")


@logistic_loss.probe
def _(
    f: Callable[..., Any], X: np.ndarray, y: np.ndarray, theta: np.ndarray, only_finite: bool = False
) -> dict[str, Any]:
    loss = f(X, y, theta)
    if only_finite:
        return {"the loss stays finite": loss is not None and bool(np.isfinite(loss).all())}
    return {"the loss": loss}


TERMS = "y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)"
logistic_loss.mistake(
    "summed", "This is the total over the examples. Equation (4) takes the mean.", ("np.mean", "np.sum")
)
logistic_loss.mistake(
    "divided-twice",
    "This is divided by m twice. np.mean has already divided once.",
    (f"{TERMS})", f"{TERMS}) / len(y)"),
)
logistic_loss.mistake(
    "divided-by-D",
    "This divides by the number of features. m is the number of examples: the rows of X.",
    (f"np.mean({TERMS})", f"np.sum({TERMS}) / len(theta)"),
)
logistic_loss.mistake(
    "sign-flipped",
    "The sign is wrong: this loss is never negative. ln p needs a minus in front, but logaddexp does not, "
    "since it already gives -ln p.",
    ("np.mean", "-np.mean"),
)
logistic_loss.mistake(
    "labels-swapped",
    "The two halves are swapped, so right predictions cost most. A label of 1 goes with p, and with -z "
    "inside logaddexp.",
    ("z = X @ theta", "z = -X @ theta"),
)
logistic_loss.mistake(
    "positives-only",
    "Only the examples with the label 1 count. Those with the label 0 need the other half of equation (4).",
    (TERMS, "y * np.logaddexp(0, -z)"),
)
logistic_loss.mistake(
    "wrong-logarithm",
    "This uses a logarithm to base 2 or 10. The loss is in nats, from the natural logarithm, np.log.",
    (f"{TERMS})", f"{TERMS}) / np.log(2)"),
)
logistic_loss.mistake("wrong-logarithm", None, (f"{TERMS})", f"{TERMS}) / np.log(10)"))
logistic_loss.mistake(
    "probability-for-score",
    "The sigmoid is applied twice. The logaddexp form takes the score z itself, not the probability.",
    ("z = X @ theta", "z = sigmoid(X @ theta)"),
)
logistic_loss.mistake(
    "not-finite",
    "The formula is right, but a large score breaks it: p rounds to 0 or 1, or exp overflows, and the loss "
    "becomes inf or nan. Work from z with np.logaddexp, as shown above the exercise.",
    (TERMS, "-y * np.log(sigmoid(z)) - (1 - y) * np.log(1 - sigmoid(z))"),
)
logistic_loss.mistake("not-finite", None, (TERMS, "np.log(1 + np.exp(z)) - y * z"))
logistic_loss.mistake(
    "not-finite", None, (TERMS, "y * np.log(1 + np.exp(-z)) + (1 - y) * np.log(1 + np.exp(z))")
)
logistic_loss.mistake("not-finite", None, (TERMS, "-np.log(np.where(y == 1, sigmoid(z), 1 - sigmoid(z)))"))
logistic_loss.mistake(
    "one-half-negated",
    "One half of the loss has the wrong sign. The minus in equation (4) applies to both halves.",
    ("+ (1 - y)", "- (1 - y)"),
)
logistic_loss.mistake(
    "one-half-negated",
    None,
    (TERMS, "-y * np.log(sigmoid(z) + 1e-12) + (1 - y) * np.log(1 - sigmoid(z) + 1e-12)"),
)


@logistic_loss.right
def loss_with_a_clip(X, y, theta):
    p = np.clip(sigmoid(X.dot(theta)), 1e-12, 1 - 1e-12)
    return -(y @ np.log(p) + (1 - y) @ np.log(1 - p)) / len(X)


@logistic_loss.right
def loss_with_an_epsilon(X, y, theta):
    p = np.float32(1 / (1 + np.exp(-X @ theta)))
    return -np.mean(y * np.log(p + 1e-7) + (1 - y) * np.log(1 - p + 1e-7))


@logistic_loss.right
def loss_with_a_loop(X, y, theta):
    total = 0
    for i in range(len(y)):
        z = X[i].dot(theta)
        total += np.logaddexp(0, -z if y[i] == 1 else z)
    return total / len(y)


@logistic_loss.right
def loss_with_a_wide_clip(X, y, theta):
    p = sigmoid(X @ theta)
    return -np.log(np.clip(np.where(y == 1, p, 1 - p), 1e-6, 1)).mean()


@logistic_loss.right
def loss_as_in_lesson_4(X, y, theta):
    s = (2 * y - 1) * (X @ theta)
    return -np.mean(np.minimum(s, 0) - np.log(1 + np.exp(-abs(s))))


@logistic_loss.right
def loss_in_one_term(X, y, theta):
    return np.logaddexp(0, (1 - 2 * y) * np.einsum("ij,j", X, theta)).mean()


# logistic_gradient

logistic_gradient = Exercise(
    "logistic_gradient",
    hints=[
        "Start with the m errors, p - y. On the tiny example they are -0.119, -0.5 and 0.731.",
        "Entry j of the gradient pairs the errors with column j of X. Which product of an (m, D) matrix and "
        "an (m,) vector leaves D numbers?",
    ],
)
logistic_gradient.cases(examples_and_theta)

ERRORS = "sigmoid(X @ theta) - y"
logistic_gradient.mistake(
    "sign-flipped",
    "This points downhill, and a gradient points uphill. The error is the prediction minus the label.",
    (ERRORS, "y - sigmoid(X @ theta)"),
)
logistic_gradient.mistake("no-sigmoid", NO_SIGMOID, (ERRORS, "X @ theta - y"))
logistic_gradient.mistake(
    "label-inside-sigmoid",
    "The label is subtracted inside the sigmoid. Find p first, and subtract y from that.",
    (ERRORS, "sigmoid(X @ theta - y)"),
)
logistic_gradient.mistake(
    "summed", "This is m times too large. Equation (6) averages over the examples.", (" / len(y)", "")
)
logistic_gradient.mistake(
    "divided-twice", "This is divided by m twice. np.mean already divides once.", ("len(y)", "len(y) ** 2")
)
logistic_gradient.mistake(
    "divided-by-D",
    "This divides by the number of features. m is the number of examples: the rows of X.",
    ("len(y)", "len(theta)"),
)
logistic_gradient.mistake(
    "extra-2",
    "This is twice the gradient. Lesson 1's factor of 2 came from a square, and this loss has none.",
    ("X.T @", "2 * X.T @"),
)
logistic_gradient.mistake(
    "extra-sigmoid-slope",
    "The errors are multiplied by p(1 - p). That factor has already cancelled, in equation (5).",
    (ERRORS, f"({ERRORS}) * sigmoid(X @ theta) * sigmoid(-X @ theta)"),
)
logistic_gradient.mistake(
    "one-number",
    "Everything is added into one number. Sum over the examples only, to keep one entry for each feature.",
    ("X.T @ errors / len(y)", "np.sum(X.T * errors) / len(y)"),
)
logistic_gradient.mistake("one-number", None, ("X.T @ errors / len(y)", "np.mean(X.T * errors)"))
logistic_gradient.mistake("one-number", None, ("X.T @ errors / len(y)", "np.mean(X.T @ errors)"))


@logistic_gradient.right
def gradient_with_loops(X, y, theta):
    gradient = [0.0] * len(theta)
    for i in range(len(y)):
        p = 1 / (1 + np.exp(-np.dot(X[i], theta)))
        for j in range(len(theta)):
            gradient[j] += (p - y[i]) * X[i, j] / len(y)
    return gradient


@logistic_gradient.right
def gradient_by_broadcasting(X, y, theta):
    return np.mean((sigmoid(X.dot(theta)) - y)[:, None] * X, axis=0)


@logistic_gradient.right
def gradient_with_einsum(X, y, theta):
    return np.einsum("i,ij->j", sigmoid(X @ theta) - y, X).astype(np.float32) / X.shape[0]


# train_classifier

train_classifier = Exercise(
    "train_classifier",
    hints=[
        "theta needs one zero for each column of X, not for each row.",
        "Each time round the loop: find the gradient at the current theta, step against it, and then "
        "record the loss at the new theta.",
    ],
    outputs=("theta", "losses"),
    rtol=1e-3,
)


@train_classifier.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(TINY_X, TINY_Y, 0.5, 1, note="the tiny example, one update")
    for m, D, lr, steps in ((5, 3, 0.8, 4), (8, 4, 2.0, 12)):
        yield Case(*draw_examples(rng, m, D), lr, steps, note=f"m={m}, D={D}, {steps} updates")


UPDATE = "theta = theta - lr * logistic_gradient(X, y, theta)"
RECORD = "losses.append(logistic_loss(X, y, theta))"
train_classifier.mistake(
    "ascent", "The loss climbs. The gradient points uphill, so step against it.", ("theta - lr", "theta + lr")
)
train_classifier.mistake(
    "step-replaces-theta",
    "theta is replaced by the step. Equation (7) subtracts the step from the old theta.",
    ("theta - lr", "-lr"),
)
train_classifier.mistake("step-replaces-theta", None, ("theta - lr", "lr"))
train_classifier.mistake("no-learning-rate", "The step is not scaled by lr.", ("lr * ", ""))
train_classifier.mistake(
    "loss-before-update",
    "Each loss is taken before its update, so the first is always ln 2. Record it after the update.",
    (f"{UPDATE}\n        {RECORD}", f"{RECORD}\n        {UPDATE}"),
)
train_classifier.mistake(
    "starting-loss-included",
    "The list starts with the loss before any update. Keep just one loss after each update.",
    ("losses = []", "losses = [logistic_loss(X, y, theta)]"),
)
train_classifier.mistake(
    "stale-gradient",
    "Every step uses the gradient at the starting point. Work it out again inside the loop.",
    ("logistic_gradient(X, y, theta)", "logistic_gradient(X, y, 0 * theta)"),
)
train_classifier.mistake(
    "return-inside-loop",
    "This stops after one update. Is the return indented inside the loop?",
    ("    return theta", "        return theta"),
)
train_classifier.mistake(
    "starts-from-ones", "theta starts from ones. It should start from zeros.", ("np.zeros", "np.ones")
)
train_classifier.mistake("wrong-order", None, ("return theta, losses", "return losses, theta"))
train_classifier.mistake(
    "last-loss-only",
    "Only the last loss is recorded. Is that line indented inside the loop?",
    (f"        {RECORD}", f"    {RECORD}"),
)
train_classifier.mistake(
    "theta-never-moves",
    "theta stays at zero. Assign the result of each update back to theta.",
    ("theta = theta - lr", "theta - lr"),
)


@train_classifier.right
def train_in_place(X, y, lr, num_iterations):
    theta, losses = np.zeros_like(X[0]), np.empty(num_iterations)
    for i in range(num_iterations):
        theta -= lr * np.asarray(logistic_gradient(X, y, theta))
        losses[i] = logistic_loss(X, y, theta)
        print(i, losses[i])
    return theta, losses


@train_classifier.right
def train_from_the_formulas(X, y, lr, num_iterations):
    theta, losses = np.zeros(len(X[0]), np.float32), []
    while len(losses) < num_iterations:
        theta += lr * (y - sigmoid(X @ theta)) @ X / len(X)
        p = sigmoid(X @ theta)
        losses += [-np.log(np.where(y == 1, p, 1 - p) + 1e-9).mean()]
    return [theta.tolist(), losses]


@train_classifier.right
def train_keeping_the_path(X, y, lr, num_iterations):
    path = [np.zeros(X.shape[-1])]
    for _ in range(num_iterations):
        path.append(path[-1] - np.multiply(lr, logistic_gradient(X, y, path[-1])))
    return path[-1], tuple(logistic_loss(X, y, theta) for theta in path[1:])


# score_text

score_text = Exercise(
    "score_text",
    hints=[
        "First collect the row number of each token that is in word2Ind. If there are none, you are done.",
        "Each of those rows of features gets its own probability, by equation (3). Take the mean last.",
    ],
)


@score_text.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    features = np.array([[np.log(3 / 7), 1.0], [np.log(9), 1.0]])
    tokens = ["sweet", "sweet", "sorrow", "zounds"]
    yield Case(tokens, {"sorrow": 0, "sweet": 1}, features, np.array([1.0, 0.0]), note=BY_HAND)
    words = draw_words(rng, 7)
    word2Ind = {words[row]: row for row in (3, 0, 5, 1, 4, 2)}
    model = (word2Ind, draw_examples(rng, 6, 4)[0], draw_theta(rng, 4))
    yield Case([words[i] for i in (2, 6, 0, 2, 5, 6, 3)], *model, note="repeated and unknown words")
    yield Case([words[0]], *model, note="one word, in row 0")
    yield Case([words[6]] * 2, *model, note="only unknown words", aspect="no known words")
    yield Case([], *model, note="an empty text", aspect="no known words")


MEAN = "np.mean(sigmoid(features[rows] @ theta))"
score_text.mistake(
    "mean-before-sigmoid",
    "This averages first and applies the sigmoid once. In equation (8) each word gets its own probability, "
    "and the mean comes last.",
    (MEAN, "sigmoid(np.mean(features[rows] @ theta))"),
)
score_text.mistake("no-sigmoid", NO_SIGMOID, (MEAN, "np.mean(features[rows] @ theta)"))
score_text.mistake("summed", "This is a total. Equation (8) takes the mean.", ("np.mean", "np.sum"))
score_text.mistake(
    "unknown-words-counted",
    "Unknown words are counted in n, and so drag the score down. Divide by the number of known tokens.",
    (MEAN, "np.sum(sigmoid(features[rows] @ theta)) / len(tokens)"),
)
score_text.mistake(
    "unknown-words-as-neutral",
    "Each unknown word is given 0.5. Skip them: 0.5 is only for a text with no known word at all.",
    (MEAN, "0.5 + np.sum(sigmoid(features[rows] @ theta) - 0.5) / len(tokens)"),
)
score_text.mistake(
    "unknown-words-looked-up",
    "A word that is not in word2Ind cannot be looked up. Test for it, and skip it.",
    (" if token in word2Ind", ""),
)
score_text.mistake(
    "repeats-dropped",
    "A repeated word counts only once. Count it each time.",
    ("in tokens", "in set(tokens)"),
)
score_text.mistake(
    "row-zero-skipped",
    "The word in row 0 is treated as unknown, since 0 counts as false. Test with `in`.",
    ("if token in word2Ind", "if word2Ind.get(token)"),
)
score_text.mistake(
    "no-known-words",
    "With no known words there is nothing to average. Return 0.5 then, even if the text has other words.",
    ("not rows", "False"),
)
score_text.mistake("no-known-words", None, ("not rows", "not tokens"))
score_text.mistake("no-known-words", None, ("return 0.5", "return 0"))
score_text.mistake(
    "row-zero-as-empty",
    "A text whose only known word is in row 0 is treated as empty, since 0 counts as false. Test how many "
    "rows there are.",
    ("not rows", "not any(rows)"),
)


@score_text.right
def score_with_a_loop(tokens, word2Ind, features, theta):
    total, n = 0, 0
    for token in tokens:
        if token in word2Ind:
            total += 1 / (1 + np.exp(-np.dot(features[word2Ind[token]], theta)))
            n += 1
    return total / n if n else 0.5


@score_text.right
def score_from_a_table(tokens, word2Ind, features, theta):
    table = sigmoid(np.float32(features @ theta))
    return np.mean([table[word2Ind[token]] for token in tokens if token in word2Ind] or [0.5])


@score_text.right
def score_from_counts(tokens, word2Ind, features, theta):
    counts = np.zeros(len(features))
    for word, row in word2Ind.items():
        counts[row] = tokens.count(word)
    return np.average(sigmoid(features.dot(theta)), weights=counts) if counts.any() else 0.5


# bias_scores

bias_scores = Exercise(
    "bias_scores",
    hints=[
        "Make every row of starts and of ends a unit vector. Each row is divided by its own length: "
        "axis=1 gives the lengths, and keepdims=True lines them up with the rows.",
        "Average the P steps over the pairs, so that g has shape (N,). Which axis is that?",
        "Equation (10) is a cosine, and you have a function for that. Use it on each row of vectors.",
    ],
)


@bias_scores.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[3.0, 4.0]]), np.array([[2.0, 0.0]]), np.array([[0.0, 3.0]]), note=BY_HAND)
    for n, P, N in ((4, 2, 3), (6, 3, 5)):
        yield Case(*(draw_vectors(rng, rows, N) for rows in (n, P, P)), note=f"n={n}, P={P}, N={N}")


STEPS = "unit_ends - unit_starts"
COSINE = "cosine_similarity(vector, direction)"
bias_scores.mistake(
    "direction-reversed",
    "Every sign is flipped. The step goes from the start to the end: end minus start.",
    (STEPS, "unit_starts - unit_ends"),
)
bias_scores.mistake(
    "pairs-not-unit-vectors",
    "The longest words of the pairs have the most say. Equation (9) makes each a unit vector first.",
    (STEPS, "ends - starts"),
)
bias_scores.mistake(
    "whole-matrix-length",
    WHOLE_MATRIX,
    (STEPS, "ends / np.linalg.norm(ends) - starts / np.linalg.norm(starts)"),
)
bias_scores.mistake(
    "steps-made-unit",
    "Each step is scaled after the subtraction. In equation (9) the words are scaled, before it.",
    (STEPS, "(ends - starts) / np.linalg.norm(ends - starts, axis=1, keepdims=True)"),
)
bias_scores.mistake(
    "first-pair-only",
    "Only the first pair is used. g is the mean of all P steps.",
    (f"np.mean({STEPS}, axis=0)", f"({STEPS})[0]"),
)
bias_scores.mistake(
    "direction-not-unit",
    "Every score is out by the same factor. g does not have length 1, so divide by its length too.",
    (COSINE, "vector @ direction / np.linalg.norm(vector)"),
)
bias_scores.mistake(
    "words-not-unit",
    "Long vectors get large scores. Equation (10) divides by each word's length as well.",
    (COSINE, "vector @ direction / np.linalg.norm(direction)"),
)
bias_scores.mistake("words-not-unit", None, (COSINE, "vector @ direction"))
bias_scores.mistake(
    "whole-matrix-length",
    None,
    (COSINE, "vector @ direction / np.linalg.norm(vectors) / np.linalg.norm(direction)"),
)
bias_scores.mistake(
    "whole-matrix-length",
    None,
    (STEPS, "ends / np.linalg.norm(ends) - starts / np.linalg.norm(starts)"),
    (COSINE, "vector @ direction / np.linalg.norm(vectors) / np.linalg.norm(direction)"),
)


@bias_scores.right
def bias_with_matrices(vectors, starts, ends):
    def units(rows):
        return rows / np.sqrt((rows**2).sum(axis=-1, keepdims=True))

    return units(vectors) @ units(units(ends).mean(axis=0) - units(starts).mean(axis=0))


@bias_scores.right
def bias_with_loops(vectors, starts, ends):
    g = 0
    for i in range(len(starts)):
        g = g + ends[i] / np.linalg.norm(ends[i]) - starts[i] / np.linalg.norm(starts[i])
    return [cosine_similarity(g, vector) for vector in vectors]


@bias_scores.right
def bias_with_einsum(vectors, starts, ends):
    both = np.stack([starts, ends]).astype(np.float32)
    g = np.einsum("s,spn,sp->n", [-1, 1], both, 1 / np.linalg.norm(both, axis=2))
    return vectors.dot(g) / np.linalg.norm(vectors, axis=1) / np.linalg.norm(g)


# The predictions, which carry no points. Each question is in the text above its `ask`.

Choice(
    "opposites",
    graded=False,
    right="c",
    options=[
        (
            "Near −1",
            "That would need them to keep opposite company. But the same words surround both: all day, "
            "all night; this day, this night.",
        ),
        (
            "Near 0",
            "That would mean that the company they keep is unrelated. But these two fit many of the same "
            "gaps.",
        ),
        (
            "Well above 0",
            "Training sees only the company that a word keeps, and opposites keep much the same.",
        ),
    ],
)

Choice(
    "analogy_share",
    graded=False,
    right="b",
    options=[
        (
            "Almost none",
            "That is how a blind guess among more than 8,000 words would do. The vectors do far better, "
            "and beat the baseline too.",
        ),
        (
            "Some, but fewer than half",
            "The steps carry real meaning. But vectors from under a million words are noisy, and only the"
            " very nearest word counts.",
        ),
        (
            "Most of them",
            "Famous examples are chosen because they work. On a list that was not picked for that, most "
            "answers are wrong.",
        ),
    ],
)

Choice(
    "first_sentiment_loss",
    graded=False,
    right="c",
    options=[
        (
            "Near 0",
            "With θ = 0 every z is 0, but p is the sigmoid of z, which is 0.5. A loss of 0 would need p "
            "to equal every label.",
        ),
        ("Near 0.5", "That is every p. The loss is −ln of the probability that is given to the true label."),
        ("Near 0.69", "Every p is 0.5, so each word is charged −ln 0.5 = ln 2, whichever its label."),
    ],
)
