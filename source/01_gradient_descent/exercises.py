"""How lesson 01's exercises are checked: cases, hints, known mistakes and other right answers."""

# Some wrong answers return from inside a loop, on purpose.
# ruff: noqa: RET503

from collections.abc import Iterator

import numpy as np

from course_utils.authoring import Case, Choice, Exercise, Expr

TINY = np.array([[1.0, 2.0], [2.0, 7.0], [3.0, 9.0]])
TINY_THETA = np.array([2.0, 1.0])
BY_HAND = "the example worked by hand"
SWAPPED_THETA = "The slope and the intercept have changed places. theta is [m, b], with the slope first."
SWAPPED_COLUMNS = (
    "x and y have changed places. Column 0 of data is the input x, and column 1 is the target y."
)
ROWS_FOR_COLUMNS = (
    "data[0] is the first row: one example's x and y. You need whole columns. Print the shape of your x: "
    "it should be (n,)."
)
LOST_BRACKETS = (
    "The intercept has the wrong sign in your errors, as in y - m*x + b. The whole prediction is subtracted, "
    "so it needs brackets."
)
BROADCAST = (
    "An array of shape (n, 1) has met one of shape (n,). NumPy makes an (n, n) table of them, which compares "
    "every prediction with every target. Print the shape of your errors: it should be (n,)."
)
LAST_EXAMPLE_ONLY = (
    "Only the last example counts. Start each total before the loop, and add to it inside the loop with +=."
)
PENGUIN_COUNT = (
    "This divides by 342, the number of penguins. Take n from the data that the function is given."
)


def draw_theta(rng: np.random.Generator) -> np.ndarray:
    """A slope and an intercept of either sign, well away from 0 and from each other."""
    return (rng.choice([-1, 1], 2) * rng.uniform([1.5, 0.4], [3.0, 1.2])).round(1)


def draw_data(rng: np.random.Generator, n: int) -> np.ndarray:
    """Noisy points near a line, with distinct inputs of either sign."""
    x = rng.permutation(np.linspace(-1.5, 2.5, n)) + rng.uniform(-0.2, 0.2, n)
    return np.column_stack([x, rng.uniform(-3, 3) * x + rng.normal(4, 1, n)]).round(1)


def lines_and_data(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(TINY, TINY_THETA, note=BY_HAND)
    for n in (4, 7, 12):
        yield Case(draw_data(rng, n), draw_theta(rng), note=f"{n} points")


# predict

predict = Exercise(
    "predict",
    hints=[
        "theta holds two numbers. Start by giving each a name: which is the slope, and which the intercept?",
        "NumPy does arithmetic on a whole array at once: 10 * np.array([1, 2]) is array([10, 20]). "
        "So you can write equation (1) as if x were one number, and return the result.",
    ],
)


@predict.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(TINY[:, 0].copy(), TINY_THETA, note=BY_HAND)
    for n in (4, 7):
        yield Case(draw_data(rng, n)[:, 0].copy(), draw_theta(rng), note=f"{n} inputs")


predict.mistake("m-and-b-swapped", SWAPPED_THETA, ("m, b = theta", "b, m = theta"))
predict.mistake(
    "no-intercept", "This line always passes through the origin. Where has b gone?", ("m * x + b", "m * x")
)
predict.mistake(
    "intercept-inside-brackets",
    "The slope multiplies the intercept as well. In equation (1) it multiplies only x.",
    ("m * x + b", "m * (x + b)"),
)
predict.mistake(
    "fixed-line",
    "This is always the line from the table, 2x + 1. Take the slope and the intercept from theta.",
    ("m * x + b", "2 * x + 1"),
)
predict.mistake(
    "return-inside-loop",
    "Only the first input's prediction comes back. If you have a loop, collect the predictions in it and "
    "return after it.",
    ("m * x + b", "m * x[0] + b"),
)
predict.mistake("no-return", None, ("return m * x + b", "m * x + b"))


@predict.right
def predict_with_a_loop(x, theta):
    predictions = []
    for value in x:
        predictions.append(theta[0] * value + theta[1])
    return predictions


@predict.right
def predict_with_polyval(x, theta):
    return np.polyval(theta, x)


@predict.right
def predict_with_a_matrix(x, theta):
    return np.column_stack([x, np.ones_like(x)]).astype(np.float32) @ np.float32(theta)


# loss_function

loss_function = Exercise(
    "loss_function",
    hints=[
        "Take the two columns out of data first. Each should have shape (n,).",
        "Work out the errors of equation (2) as one array. On the tiny example they are 1, -2 and -2.",
        "Square first, then average. np.mean both adds up and divides by n.",
    ],
)
loss_function.cases(lines_and_data)

ERRORS = "predict(x, theta) - y"
COLUMNS = "data[:, 0], data[:, 1]"
MEAN_SQUARE = "np.mean(errors**2)"

# The loss and its gradient both start from the errors, so they can both go wrong in these ways.
SLIPS_IN_THE_ERRORS = [
    ("x-and-y-swapped", SWAPPED_COLUMNS, (COLUMNS, "data[:, 1], data[:, 0]")),
    ("rows-for-columns", ROWS_FOR_COLUMNS, (COLUMNS, "data[0], data[1]")),
    ("m-and-b-swapped", SWAPPED_THETA, (ERRORS, "theta[1] * x + theta[0] - y")),
    ("lost-brackets", LOST_BRACKETS, (ERRORS, "-(y - theta[0] * x + theta[1])")),
    ("column-against-row", BROADCAST, (ERRORS, "predict(x, theta) - y.reshape(-1, 1)")),
]
for slip in SLIPS_IN_THE_ERRORS:
    loss_function.mistake(*slip)

loss_function.mistake(
    "sum-for-mean",
    "This is the sum of the squared errors, which grows with n. Equation (3) takes their mean.",
    ("np.mean", "np.sum"),
)
loss_function.mistake(
    "divided-by-n-twice",
    "Your loss is n times too small. np.mean has already divided by n.",
    (MEAN_SQUARE, "np.mean(errors**2) / len(data)"),
)
loss_function.mistake(
    "halved",
    "Your loss is half of ours. Some books put 1/2 in front, but equation (3) does not. If you divided by "
    "data.size, that counts both columns.",
    (MEAN_SQUARE, "np.mean(errors**2) / 2"),
)
loss_function.mistake(
    "squared-after-averaging",
    "This squares the mean error, so errors of opposite sign cancel. Square each one before you average.",
    (MEAN_SQUARE, "np.mean(errors) ** 2"),
)
loss_function.mistake("squared-after-averaging", None, (MEAN_SQUARE, "np.sum(errors) ** 2 / len(data)"))
loss_function.mistake(
    "not-squared",
    "The errors are averaged without being squared. In Python, e squared is e**2.",
    (MEAN_SQUARE, "np.mean(errors)"),
)
loss_function.mistake("not-squared", None, (MEAN_SQUARE, "np.mean(np.abs(errors))"))
loss_function.mistake("not-squared", None, (MEAN_SQUARE, "np.mean(errors * 2)"))
loss_function.mistake(
    "square-misplaced",
    "The square is on the target or the prediction. Subtract first, in brackets, and square the difference.",
    (ERRORS, "predict(x, theta) - y**2"),
    (MEAN_SQUARE, "np.mean(errors)"),
)
loss_function.mistake(
    "square-misplaced", None, (ERRORS, "predict(x, theta) ** 2 - y**2"), (MEAN_SQUARE, "np.mean(errors)")
)
loss_function.mistake("last-example-only", LAST_EXAMPLE_ONLY, (MEAN_SQUARE, "errors[-1] ** 2 / len(data)"))
loss_function.mistake(
    "square-root",
    "This is the root of the mean squared error. It is easier to read, but equation (3) takes no root.",
    (MEAN_SQUARE, "np.sqrt(np.mean(errors**2))"),
)
loss_function.mistake(
    "not-averaged",
    "These are the squared errors, one for each example. The loss is one number: their mean.",
    (MEAN_SQUARE, "errors**2"),
)
loss_function.mistake("fixed-n", PENGUIN_COUNT, (MEAN_SQUARE, "np.sum(errors**2) / 342"))
loss_function.mistake(
    "uses-global", None, (MEAN_SQUARE, "np.sum(errors**2) / n"), ("def ", "n = 100\n\n\ndef ")
)
loss_function.mistake("no-return", None, ("return np.mean", "np.mean"))

FIRST_EXAMPLE_ONLY = "Only the first example counts. Is your return inside the loop? Look at its indentation."


@loss_function.wrong("return-inside-loop", FIRST_EXAMPLE_ONLY)
def loss_returned_early(data, theta):
    total = 0
    for x, y in data:
        total += (theta[0] * x + theta[1] - y) ** 2
        return total / len(data)


@loss_function.right
def loss_with_a_loop(data, theta):
    m, b = theta
    total = 0
    for i in range(len(data)):
        total += (data[i][1] - (m * data[i][0] + b)) ** 2
    return float(total) / len(data)


@loss_function.right
def loss_with_a_dot_product(data, theta):
    x, y = data.T.astype(np.float32)
    errors = y - predict(x, np.float32(theta))
    return errors.dot(errors) / len(x)


@loss_function.right
def loss_with_columns(data, theta):
    errors = theta[0] * data[:, :1] + theta[1] - data[:, 1:]
    print("errors:", errors)
    return sum(errors**2) / data.shape[0]


# compute_gradients

compute_gradients = Exercise(
    "compute_gradients",
    hints=[
        "Start as you did for the loss, with an array of errors: prediction minus target. The order matters "
        "now, since nothing is squared.",
        "Each half of equation (5) is twice a mean. For the slope, multiply each error by its own x before "
        "you average.",
        "np.array([a, b]) puts two numbers in one array. On the tiny example you should get [-6, -2].",
    ],
)
compute_gradients.cases(lines_and_data)

BOTH = "np.array([grad_m, grad_b])"
for slip in SLIPS_IN_THE_ERRORS:
    compute_gradients.mistake(*slip)
compute_gradients.mistake("lost-brackets", None, (ERRORS, "y - theta[0] * x + theta[1]"))
compute_gradients.mistake("column-against-row", None, (ERRORS, "predict(x, theta).reshape(-1, 1) - y"))
compute_gradients.mistake(
    "sign-flipped",
    "Both signs are flipped. The gradient points uphill, and in equation (2) an error is the prediction "
    "minus the target.",
    (ERRORS, "y - predict(x, theta)"),
)
compute_gradients.mistake(
    "missing-2",
    "Your gradient is half of the true one. What does the chain rule bring down from a square?",
    (BOTH, BOTH + " / 2"),
)
compute_gradients.mistake("missing-2", None, ("2 * np.mean(errors)", "np.mean(errors)"))
compute_gradients.mistake(
    "extra-2",
    "Your gradient is twice the true one. The 2 of equation (5) should come in only once.",
    (BOTH, BOTH + " * 2"),
)
compute_gradients.mistake(
    "sum-for-mean",
    "Your gradient is n times too large. The loss is a mean, so its gradient is divided by n too.",
    (BOTH, BOTH + " * len(data)"),
)
compute_gradients.mistake(
    "divided-by-n-twice",
    "Your gradient is n times too small. np.mean has already divided by n.",
    (BOTH, BOTH + " / len(data)"),
)
compute_gradients.mistake(
    "gradients-swapped",
    "Both derivatives are right, but in the wrong order. Like theta, the gradient has the slope's first.",
    (BOTH, "np.array([grad_b, grad_m])"),
)
compute_gradients.mistake(
    "x-left-out",
    "The intercept's derivative is right, and the slope's is a copy of it. How much does one error change "
    "when m grows by 1?",
    ("errors * x", "errors"),
)
compute_gradients.mistake(
    "x-outside-the-sum",
    "This multiplies the mean error by the mean x. In equation (5), each error meets its own x first.",
    ("np.mean(errors * x)", "np.mean(errors) * np.mean(x)"),
)
compute_gradients.mistake("x-outside-the-sum", None, ("np.mean(errors * x)", "np.mean(errors) * np.sum(x)"))
compute_gradients.mistake(
    "y-for-x",
    "The slope's derivative multiplies each error by its target y. Equation (5) uses its input x.",
    ("errors * x", "errors * y"),
)
compute_gradients.mistake(
    "errors-squared",
    "The errors are still squared. Differentiating has removed the square: equation (5) uses them as they "
    "are, with their signs.",
    (ERRORS, f"({ERRORS}) ** 2"),
)
compute_gradients.mistake(
    "loss-for-errors",
    "This uses the loss where equation (5) has the errors. The loss is one number; you need the n errors "
    "of equation (2).",
    (ERRORS, "loss_function(data, theta)"),
)
compute_gradients.mistake(
    "not-summed",
    "These are the terms of equation (5), one for each example. Add them up, to get one number for m and "
    "one for b.",
    (BOTH, "2 / len(data) * np.array([errors * x, errors])"),
)
compute_gradients.mistake("not-summed", None, (BOTH, "2 * np.array([errors * x, errors])"))
compute_gradients.mistake(
    "slope-only",
    "Only the slope's derivative comes back. To make an array of both, np.array needs square brackets "
    "inside its round ones.",
    (BOTH, "grad_m"),
)
compute_gradients.mistake(
    "last-example-only", LAST_EXAMPLE_ONLY, (BOTH, "2 / len(data) * errors[-1] * np.array([x[-1], 1])")
)
compute_gradients.mistake("fixed-n", PENGUIN_COUNT, (BOTH, BOTH + " * len(data) / 342"))
compute_gradients.mistake(
    "uses-global", None, ("np.mean(errors)", "np.sum(errors) / n"), ("def ", "n = 100\n\n\ndef ")
)
compute_gradients.mistake("no-return", None, ("return np.array", "np.array"))


@compute_gradients.wrong("return-inside-loop", FIRST_EXAMPLE_ONLY)
def gradients_returned_early(data, theta):
    gradient = np.zeros(2)
    for x, y in data:
        gradient += 2 / len(data) * (theta[0] * x + theta[1] - y) * np.array([x, 1])
        return gradient


@compute_gradients.right
def gradients_with_a_loop(data, theta):
    m, b = theta
    dm = db = 0
    for x, y in data:
        dm += -2 * x * (y - (m * x + b))
        db += -2 * (y - (m * x + b))
    return [dm / len(data), db / len(data)]


@compute_gradients.right
def gradients_with_a_matrix(data, theta):
    inputs = np.column_stack([data[:, 0], np.ones(len(data))])
    return (2 * inputs.T @ (inputs @ theta - data[:, 1]) / len(data)).astype(np.float32)


@compute_gradients.right
def gradients_from_moments(data, theta):
    (x, y), (m, b) = data.T, theta
    return 2 * (m * (x * x).mean() + b * x.mean() - (x * y).mean()), 2 * (m * x.mean() + b - y.mean())


# numerical_gradient

numerical_gradient = Exercise(
    "numerical_gradient",
    hints=[
        "Make an array of zeros as long as theta, and fill in one entry on each pass of a loop.",
        "On pass j you need two new arrays: theta with entry j raised by h, and theta with entry j lowered "
        "by h. Make them afresh each time, for instance from theta.copy().",
        "The two points are 2h apart. Mind the brackets: a / 2 * h means (a / 2) * h.",
    ],
)


@numerical_gradient.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    # Cubes and a large h tell a central difference from any other; products show a nudge that was left in.
    # All the numbers are exact in binary, so an answer that nudges theta and puts it back leaves no trace.
    yield Case(Expr("lambda t: t[0] ** 2 + 5 * t[0] * t[1]"), np.array([3.0, 1.0]), 0.5, note="2 parameters")
    for h, k, formula in [
        (0.25, 2, "t[0] ** 3 - 2 * t[0] * t[1] ** 2"),
        (0.125, 3, "t[0] * t[1] * t[2] + t[2] ** 3"),
        (2**-16, 4, "np.sin(t[0]) * t[1] + t[2] ** 2 * t[3]"),
        (0.5, 1, "t[0] ** 3"),
    ]:
        theta = rng.choice([-1, 1], k) * rng.integers(3, 11, k) / 4
        yield Case(Expr(f"lambda t: {formula}"), theta, h, note=f"k={k}, h={h:.3g}")


CENTRAL = "(f(theta + nudge) - f(theta - nudge)) / (2 * h)"
numerical_gradient.mistake(
    "one-sided",
    "This nudges one way only. That estimates the gradient too, but less accurately: equation (6) compares "
    "a point above theta with a point below it.",
    (CENTRAL, "(f(theta + nudge) - f(theta)) / h"),
)
numerical_gradient.mistake("one-sided", None, (CENTRAL, "(f(theta) - f(theta - nudge)) / h"))
numerical_gradient.mistake(
    "back-to-the-middle",
    "Your lower point is theta itself. If you add h to an entry and then take h away, you are only back "
    "where you started.",
    ("f(theta - nudge)", "f(theta)"),
)
numerical_gradient.mistake(
    "divided-by-h", "Your estimate is twice too large. How far apart are the two points?", ("(2 * h)", "h")
)
numerical_gradient.mistake(
    "lost-brackets",
    "Python reads a / 2 * h as (a / 2) * h, which multiplies by h. Put brackets round the whole divisor.",
    ("(2 * h)", "2 * h"),
)
numerical_gradient.mistake(
    "rise-not-in-brackets",
    "Only the lower value is divided by 2h. Put brackets round the whole difference.",
    (CENTRAL, "f(theta + nudge) - f(theta - nudge) / (2 * h)"),
)
numerical_gradient.mistake(
    "nudged-by-1",
    "The entry moves by 1, but you divide as if it had moved by h. Equation (6) multiplies u by h.",
    ("nudge[j] = h", "nudge[j] = 1"),
)
numerical_gradient.mistake(
    "whole-numbers",
    "Your results are cut down to whole numbers. An array made from integers, such as np.array([0, 0]), "
    "can hold nothing else. np.zeros makes floats.",
    ("gradient = np.zeros(len(theta))", "gradient = np.array([0] * len(theta))"),
)
numerical_gradient.mistake(
    "one-entry-passed",
    "f is given one number, but it needs the whole array, with just one entry nudged.",
    (CENTRAL, "(f(theta[j] + h) - f(theta[j] - h)) / (2 * h)"),
)
numerical_gradient.mistake(
    "sign-flipped",
    "Every sign is flipped. The rise is the value at the upper point minus the value at the lower one.",
    (CENTRAL, "-" + CENTRAL),
)
numerical_gradient.mistake(
    "all-nudged-at-once",
    "All the parameters move together, so their effects are mixed. Nudge entry j alone.",
    ("nudge[j] = h", "nudge[:] = h"),
)
numerical_gradient.mistake(
    "h-ignored",
    "This is close to the exact gradient whatever h is. Use the h that the function is given.",
    ("nudge[j] = h", "nudge[j] = h = 1e-5"),
)
numerical_gradient.mistake(
    "two-parameters-only",
    "This works for two parameters, but theta can have any length.",
    ("range(len(theta))", "range(2)"),
)
numerical_gradient.mistake("two-parameters-only", None, ("return gradient", "return gradient[:2]"))


@numerical_gradient.wrong("all-nudged-at-once", None)
def nudged_as_a_whole(f, theta, h=1e-5):
    return (f(theta + h) - f(theta - h)) / (2 * h)


@numerical_gradient.wrong(
    "not-copied",
    "Every entry is 0, so your upper and lower points are the same. Are they two names for one array? "
    "Assigning an array does not copy it.",
)
def nudged_without_copies(f, theta, h=1e-5):
    gradient = np.zeros(len(theta))
    for j in range(len(theta)):
        up = theta
        down = theta
        up[j] += h
        down[j] -= h
        gradient[j] = (f(up) - f(down)) / (2 * h)
    return gradient


@numerical_gradient.wrong(
    "nudges-pile-up",
    "The first entry is right, but its nudge is still there when you work on the next. Start each pass "
    "from the original theta.",
)
def nudges_left_in(f, theta, h=1e-5):
    gradient, up, down = np.zeros(len(theta)), theta.copy(), theta.copy()
    for j in range(len(theta)):
        up[j] += h
        down[j] -= h
        gradient[j] = (f(up) - f(down)) / (2 * h)
    return gradient


@numerical_gradient.wrong(
    "return-inside-loop",
    "Only the first entry is filled in. Is your return inside the loop? Look at its indentation.",
)
def nudged_once(f, theta, h=1e-5):
    gradient = np.zeros(len(theta))
    for j, unit in enumerate(np.eye(len(theta))):
        gradient[j] = (f(theta + h * unit) - f(theta - h * unit)) / (2 * h)
        return gradient


@numerical_gradient.right
def nudged_by_the_identity(f, theta, h=1e-5):
    return [(f(theta + step) - f(theta - step)) / 2 / h for step in h * np.eye(theta.size)]


@numerical_gradient.right
def nudged_as_lists(f, theta, h=1e-5):
    gradient = np.zeros(len(theta), dtype=np.float32)
    for j in range(len(theta)):
        up, down = list(theta), list(theta)
        up[j] += h
        down[j] -= h
        gradient[j] = (f(up) - f(down)) / (2 * h)
    return gradient


@numerical_gradient.right
def nudged_and_put_back(f, theta, h=1e-5):
    gradient = np.empty_like(theta)
    for j in range(len(theta)):
        theta[j] += h
        above = f(theta)
        theta[j] -= 2 * h
        below = f(theta)
        theta[j] += h
        gradient[j] = (above - below) / (2 * h)
    return gradient


# gradient_descent

gradient_descent = Exercise(
    "gradient_descent",
    outputs=("theta", "losses"),
    hints=[
        "You have already written the hard parts: compute_gradients and loss_function. This needs only a "
        "list and a loop.",
        "Each pass does three things, in order: find the gradient at the current theta, take the step of "
        "equation (7), and record the loss at the new theta.",
        "a = a - b makes a new array, whereas a -= b changes the caller's. Return after the loop.",
    ],
)


@gradient_descent.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(TINY, TINY_THETA, 0.1, 3, note="the example worked by hand, for 3 steps")
    for n, lr, steps in [(5, 0.15, 1), (4, 0.05, 6), (9, 0.02, 25)]:
        yield Case(draw_data(rng, n), draw_theta(rng), lr, steps, note=f"lr={lr}, num_iterations={steps}")
    on_the_line = np.array([[1.0, 3.0], [2.0, 5.0], [3.0, 7.0]])
    yield Case(on_the_line, TINY_THETA, 0.1, 4, note="4 updates from a perfect fit", aspect="no early stop")


UPDATE = "theta = theta - lr * compute_gradients(data, theta)"
RECORD = "losses.append(loss_function(data, theta))"
NEXT_LINE = "\n        "
gradient_descent.mistake(
    "ascent",
    "Your steps go uphill, so the loss grows. The gradient points up: which way should you go?",
    ("theta - lr", "theta + lr"),
)
gradient_descent.mistake(
    "no-learning-rate", "Each step is the whole gradient. Scale it by lr.", ("lr * compute", "compute")
)
gradient_descent.mistake(
    "replaced-by-the-step",
    "theta is replaced by the step itself. Equation (7) takes the step from where theta already is.",
    ("theta - lr", "lr"),
)
gradient_descent.mistake("replaced-by-the-step", None, ("theta - lr", "-lr"))
gradient_descent.mistake(
    "loss-before-update",
    "Your updates are right, but each loss is recorded one step early. Record it after the update.",
    (UPDATE + NEXT_LINE + RECORD, RECORD + NEXT_LINE + UPDATE),
)
gradient_descent.mistake(
    "starting-loss-included",
    "Your list starts with the loss before any update, so it is one too long. Keep one loss for each update.",
    ("losses = []", "losses = [loss_function(data, theta)]"),
)
gradient_descent.mistake(
    "last-loss-only",
    "Only the final loss comes back. Make the list before the loop, and add to it on every pass.",
    (RECORD, "losses = [loss_function(data, theta)]"),
)
gradient_descent.mistake("last-loss-only", None, (RECORD, "losses = loss_function(data, theta)"))
gradient_descent.mistake(
    "stale-gradient",
    "The first step is right, but all the others repeat it. The gradient changes as theta moves, so compute "
    "it again on each pass, at the current theta.",
    ("lr * compute_gradients(data, theta)", "lr * gradient"),
    ("losses = []", "losses, gradient = [], compute_gradients(data, theta)"),
)
gradient_descent.mistake(
    "one-after-the-other",
    "b's derivative is computed after m has already moved. Compute the gradient once a step, and move both "
    "parameters with it.",
    (
        UPDATE,
        NEXT_LINE.join(
            f"theta = theta - lr * compute_gradients(data, theta) * {only}" for only in ([1, 0], [0, 1])
        ),
    ),
)
gradient_descent.mistake(
    "return-inside-loop",
    "Only one update is made. Is your return inside the loop? Look at its indentation.",
    ("return theta, losses", "    return theta, losses"),
)
gradient_descent.mistake(
    "one-step-short",
    "This makes one update too few. range(k) already counts k times, from 0.",
    ("range(num_iterations)", "range(1, num_iterations)"),
)
gradient_descent.mistake(
    "start-ignored",
    "This always starts from [0, 0]. Start from the theta that the function is given.",
    ("losses = []", "losses, theta = [], np.zeros(2)"),
)
gradient_descent.mistake(
    "never-moves",
    "theta comes back as it went in. Give the result of each update the name theta, so that the next pass "
    "starts from it.",
    ("theta = theta - lr", "moved = theta - lr"),
)
gradient_descent.mistake(
    "gradient-is-a-list",
    "A list or a tuple cannot be multiplied by lr. If your compute_gradients returns one, wrap its result "
    "in np.array, and run that cell again.",
    ("compute_gradients(data, theta)", "list(compute_gradients(data, theta))"),
)
gradient_descent.mistake("changes-argument", None, ("theta = theta - lr", "theta -= lr"))
gradient_descent.mistake("wrong-order", None, ("return theta, losses", "return losses, theta"))
gradient_descent.mistake("no-return", None, ("return theta, losses", "theta, losses"))


@gradient_descent.right
def descent_on_a_copy(data, theta, lr, num_iterations):
    theta = theta.copy()
    losses = np.zeros(num_iterations)
    for i in range(num_iterations):
        theta -= lr * compute_gradients(data, theta)
        losses[i] = loss_function(data, theta)
        print(i, losses[i])
    return theta, losses


@gradient_descent.right
def descent_with_two_numbers(data, theta, lr, num_iterations):
    m, b = theta
    losses = []
    while len(losses) < num_iterations:
        dm, db = compute_gradients(data, [m, b])
        m, b = m - lr * dm, b - lr * db
        losses.append(float(loss_function(data, [m, b])))
    return [[m, b], losses]


@gradient_descent.right
def descent_without_helpers(data, theta, lr, num_iterations):
    inputs, y = np.c_[data[:, 0], np.ones(len(data))], data[:, 1]
    path = [theta]
    for _ in range(num_iterations):
        path.append(path[-1] + 2 * lr / len(y) * (y - inputs @ path[-1]) @ inputs)
    return path[-1], [np.mean((inputs @ point - y) ** 2) for point in path[1:]]


# standardize

standardize = Exercise(
    "standardize",
    outputs=("scaled", "mean", "std"),
    hints=[
        "np.mean and np.std take an axis argument: the axis that disappears. You want one number for each "
        "column, so which axis should go?",
        "If you subtract an array of shape (2,) from one of shape (n, 2), NumPy subtracts it from every row. "
        "Division works the same way, so equation (9) needs no loop.",
    ],
)


@standardize.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([[2.0, 10.0], [8.0, 10.0], [2.0, 50.0], [8.0, 50.0]]), note="4 rows")
    signed = np.array([[-1, -9], [2, -4], [6, -3]]) * rng.uniform(0.5, 2, 2)
    yield Case(signed.round(1), note="3 rows, with negative values")
    yield Case(rng.normal([200, 4200], [14, 800], (9, 2)).round(), note="9 penguin-sized rows")


MEAN, STD, SCALED = "data.mean(axis=0)", "data.std(axis=0)", "(data - mean) / std"
standardize.mistake(
    "whole-array",
    "One mean or standard deviation is taken over both columns, which mixes millimetres with grams. Each "
    "column needs its own: look at the axis argument.",
    (MEAN, "data.mean()"),
    (STD, "data.std()"),
)
standardize.mistake("whole-array", None, (STD, "data.std()"))
standardize.mistake(
    "wrong-axis",
    "This takes a mean for each row. axis names the axis that disappears, and you want one number a column.",
    (MEAN, "data.mean(axis=1, keepdims=True)"),
    (STD, "data.std(axis=1, keepdims=True)"),
)
standardize.mistake(
    "divided-by-n-minus-1",
    "This is the sample standard deviation, which divides by n - 1. It has its uses, but equation (8) "
    "divides by n.",
    (STD, "data.std(axis=0, ddof=1)"),
)
standardize.mistake(
    "variance-for-std",
    "This is the variance. The standard deviation of equation (8) is its square root.",
    (STD, "data.var(axis=0)"),
)
standardize.mistake(
    "lost-brackets",
    "Only the mean is divided by the standard deviation. Division comes before subtraction, unless there "
    "are brackets.",
    (SCALED, "data - mean / std"),
)
standardize.mistake(
    "not-centred",
    "The columns are scaled, but their means are not 0. Subtract first.",
    (SCALED, "data / std"),
)
standardize.mistake(
    "not-scaled",
    "The columns have mean 0, but still their old spread. Equation (9) also divides.",
    (SCALED, "data - mean"),
)
standardize.mistake(
    "target-left-out",
    "Only x is standardised. In this lesson we standardise both columns.",
    (SCALED, f"np.column_stack([({SCALED})[:, 0], data[:, 1]])"),
)
standardize.mistake(
    "statistics-of-the-result",
    "You return the mean and standard deviation of the new columns, which are always 0 and 1. To get back "
    "to grams we need those of the original ones.",
    ("return scaled, mean, std", "return scaled, scaled.mean(axis=0), scaled.std(axis=0)"),
)
standardize.mistake(
    "extra-axis",
    "The values are right, but mean and std have shape (1, 2). The docstring asks for shape (2,).",
    (MEAN, "data.mean(axis=0, keepdims=True)"),
    (STD, "data.std(axis=0, keepdims=True)"),
)
standardize.mistake(
    "wrong-axis",
    None,
    (MEAN, "data.mean(axis=1)"),
    (STD, "data.std(axis=1)"),
    (SCALED, "((data.T - mean) / std).T"),
)
standardize.mistake("wrong-axis", None, (MEAN, "data.mean(axis=1)"), (STD, "data.std(axis=1)"))
standardize.mistake("wrong-order", None, ("return scaled, mean, std", "return scaled, std, mean"))
standardize.mistake("changes-argument", None, (f"scaled = {SCALED}", f"scaled = data; scaled[:] = {SCALED}"))


@standardize.right
def standardized_column_by_column(data):
    columns, means, stds = [], [], []
    for column in data.T:
        means.append(sum(column) / len(column))
        stds.append((sum((value - means[-1]) ** 2 for value in column) / len(column)) ** 0.5)
        columns.append((column - means[-1]) / stds[-1])
    return np.array(columns).T, means, stds


@standardize.right
def standardized_as_lists(data):
    mean, std = [np.mean(column) for column in data.T], [np.std(column) for column in data.T]
    return [[(row[j] - mean[j]) / std[j] for j in (0, 1)] for row in data], mean, std


@standardize.right
def standardized_with_a_guard(data):
    mean, std = np.mean(data, 0), np.std(data, 0) + 1e-8
    return ((data - mean) / std).astype(np.float32), mean, std


@standardize.right
def standardized_on_a_copy(data):
    scaled = data.copy()
    mean = scaled.sum(axis=0) / len(data)
    scaled -= mean
    std = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(data))
    scaled /= std
    return scaled, mean, std


# The predictions, which carry no points. Each question is in the text above its `ask`.

Choice(
    "first_try",
    graded=False,
    right="c",
    options=[
        (
            "It will fall quickly",
            "That takes steps of the right size. Flipper lengths are about 200, so the slope is huge, and"
            " even this rate overshoots.",
        ),
        (
            "It will fall slowly",
            "A fair guess, since 0.0001 looks tiny. But a step is the rate times the slope, and with "
            "flipper lengths of about 200 the slope is huge.",
        ),
        (
            "It will not fall at all",
            "It grows about 50-fold at each step. Whether a rate is small depends on the slopes that it "
            "multiplies.",
        ),
    ],
)
