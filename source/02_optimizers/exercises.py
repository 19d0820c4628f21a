"""How lesson 02's exercises are checked: cases, hints, known mistakes and other right answers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from course_utils.authoring import Case, Choice, Exercise, Expr

BY_HAND = "the example worked by hand"
TOY = Expr("lambda theta: np.array(theta)")
SIZES = (2, 3, 5)

ASCENT = "This step goes uphill. The gradient points up, so the step is subtracted."
TOY_GRADIENT = "This takes g to be theta, which is true only of the toy loss. Get g by calling gradient."
OLD_MEMORY = "The step is right, but you return the memory as it came in. The next step needs the new values."
WEIGHT_BRACKETS = "Python reads 1 - beta * x as 1 - (beta * x). Put brackets round the weight."
BETA_IGNORED = "This always uses the default beta. Use the value that the function is given."
BETA_BACKWARDS = "The two weights have changed places. beta is the share of the old average that is kept."


def signed(rng: np.random.Generator, k: int) -> np.ndarray:
    """k numbers of alternating sign, well away from 0."""
    return (rng.choice([-1, 1]) * (-1) ** np.arange(k) * rng.uniform(0.5, 2, k)).round(1)


def squares(rng: np.random.Generator, k: int) -> np.ndarray:
    return rng.uniform(2, 9, k).round(1)


def draw_gradient(rng: np.random.Generator, k: int) -> Expr:
    """The gradient of a tilted bowl, in which each entry depends on all the parameters."""
    return Expr(f"lambda theta: np.array({rng.integers(2, 7, k).tolist()}) * theta + np.sum(theta) / 4")


def tiny_gradients(rng: np.random.Generator, memory: list[Any], *settings: float) -> Case:
    """Only here does it matter where eps goes, or whether it is there at all."""
    gradient = Expr(f"lambda theta: 1e-6 * np.array([{rng.integers(2, 6)}, 0, -{rng.integers(2, 6)}])")
    note = "a first step with tiny gradients, one of them 0, and eps=1e-6"
    return Case(signed(rng, 3), *memory, gradient, 0.5, *settings, 1e-6, note=note, aspect="tiny gradients")


# plain_step

plain_step = Exercise(
    "plain_step",
    hints=[
        "gradient is a function, not an array. Call it on theta to get the g of equation (2).",
        "You need no loop. Scale g by the learning rate, take that away from theta, and return the result.",
    ],
)


@plain_step.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([2.0]), TOY, 0.1, note=BY_HAND)
    for k, lr in [(2, 0.05), (5, 0.3)]:
        yield Case(signed(rng, k), draw_gradient(rng, k), lr, note=f"{k} parameters")


plain_step.mistake("ascent", ASCENT, ("theta - lr", "theta + lr"))
plain_step.mistake("no-learning-rate", "The step is the whole gradient. Scale it by lr.", ("lr * g", "g"))
plain_step.mistake(
    "step-only",
    "This is the step alone. Return where theta ends up after taking it.",
    ("theta - lr", "-lr"),
)
plain_step.mistake("step-only", None, ("theta - lr", "lr"))
plain_step.mistake(
    "gradient-not-called",
    "gradient is a function, so it cannot be multiplied. Call it on theta to get an array.",
    ("gradient(theta)", "gradient"),
)
plain_step.mistake(
    "toy-gradient",
    TOY_GRADIENT,
    ("gradient(theta)", "theta"),
)
plain_step.mistake(
    "changes-argument",
    None,
    ("return theta - lr * gradient(theta)", "theta -= lr * gradient(theta); return theta"),
)


@plain_step.right
def plain_with_a_loop(theta, gradient, lr):
    return [value - lr * slope for value, slope in zip(theta, gradient(theta), strict=True)]


@plain_step.right
def plain_on_a_copy(theta, gradient, lr):
    new = theta.astype(np.float32)
    new -= gradient(new) * lr
    return new


@plain_step.right
def plain_reusing_the_gradient(theta, gradient, lr):
    step = gradient(theta)
    step *= -lr
    print("step:", step)
    return np.add(theta, step)


# momentum_step and nesterov_step

momentum_step = Exercise(
    "momentum_step",
    outputs=("theta", "v"),
    hints=[
        "Follow equation (3) from left to right: first the gradient, then the velocity, then theta.",
        "The step uses the velocity that you have just computed. Return both new arrays, theta first.",
    ],
)
nesterov_step = Exercise(
    "nesterov_step",
    outputs=("theta", "v"),
    hints=[
        "Start from your momentum_step. Only the point at which you call gradient changes.",
        "The look-ahead point is where a momentum step would land if the gradient were 0. It uses the old v.",
        "Give the look-ahead point a name of its own, so that you still have theta for the real step.",
    ],
)


def rolling(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([2.0]), np.array([1.0]), TOY, 0.1, 0.9, note=BY_HAND)
    for k, lr, beta in zip(SIZES, (0.05, 0.3, 0.15), (0.8, 0.6, 0.95), strict=True):
        note = f"{k} parameters, lr={lr}, beta={beta}"
        yield Case(signed(rng, k), 3 * signed(rng, k), draw_gradient(rng, k), lr, beta, note=note)


MOVE = "theta = theta - lr * v"
KEPT = "v = beta * v + "
for exercise in (momentum_step, nesterov_step):
    exercise.cases(rolling)
    exercise.mistake("ascent", ASCENT, (MOVE, "theta = theta + lr * v"))
    exercise.mistake(
        "averaged-velocity",
        "This multiplies the gradient by 1 - beta. That is a respectable form of momentum, and Adam will "
        "use it, but here the whole gradient is added.",
        (KEPT, KEPT + "(1 - beta) * "),
    )
    exercise.mistake(
        "lr-inside-velocity",
        "This puts lr inside the velocity, as many books do. In our form v is a sum of gradients, and lr "
        "comes in only when theta moves.",
        (KEPT, KEPT + "lr * "),
        (MOVE, "theta = theta - v"),
    )
    exercise.mistake("lr-inside-velocity", None, (KEPT, "v = beta * v - lr * "), (MOVE, "theta = theta + v"))
    exercise.mistake("lr-inside-velocity", None, (KEPT, KEPT + "lr * "))
    exercise.mistake(
        "velocity-points-downhill",
        "This subtracts the gradient from v, and adds v to theta. Some books do, but our v adds up the "
        "gradients, so it points uphill and is subtracted.",
        (KEPT, "v = beta * v - "),
        (MOVE, "theta = theta + lr * v"),
    )
    exercise.mistake(
        "old-velocity",
        "The new velocity is right, but theta moves with the old one. Update v first, and then use it.",
        (KEPT, "old, v = v, beta * v + "),
        (MOVE, "theta = theta - lr * old"),
    )
    exercise.mistake(
        "no-friction",
        "The old velocity is kept in full, so the ball would never stop. Shrink it by beta.",
        (KEPT, "v = v + "),
    )
    exercise.mistake(
        "velocity-forgotten",
        "The old velocity plays no part, so nothing builds up. Use the v that the function is given.",
        (KEPT, "v = "),
    )
    exercise.mistake(
        "beta-on-the-gradient",
        "beta shrinks the new gradient. It should shrink only the old velocity.",
        (KEPT, "v = v + beta * "),
    )
    exercise.mistake("beta-on-the-gradient", None, (KEPT, KEPT + "beta * "))
    exercise.mistake(
        "old-memory-returned", OLD_MEMORY, (KEPT, "new = beta * v + "), (MOVE, "theta = theta - lr * new")
    )
    exercise.mistake("changes-argument", None, (MOVE, "theta -= lr * v"))
    exercise.mistake("changes-argument", None, (KEPT, "v *= beta; v += "))
    exercise.mistake("wrong-order", None, ("return theta, v", "return v, theta"))

momentum_step.mistake("toy-gradient", TOY_GRADIENT, ("gradient(theta)", "theta"))
nesterov_step.mistake("toy-gradient", TOY_GRADIENT, ("gradient(ahead)", "ahead"))
momentum_step.mistake("beta-ignored", BETA_IGNORED, (KEPT, "v = 0.9 * v + "))
nesterov_step.mistake("beta-ignored", BETA_IGNORED, ("ahead = ", "beta = 0.9; ahead = "))


@momentum_step.right
def momentum_with_a_loop(theta, v, gradient, lr, beta=0.9):
    g = gradient(theta)
    new_theta, new_v = [], []
    for j in range(len(theta)):
        new_v.append(g[j] + v[j] * beta)
        new_theta.append(theta[j] - new_v[j] * lr)
    return new_theta, new_v


@momentum_step.right
def momentum_from_a_plain_step(theta, v, gradient, lr, beta=0.9):
    return plain_step(theta, gradient, lr) - lr * beta * v, beta * v + gradient(theta)


@momentum_step.right
def momentum_on_copies(theta, v, gradient, lr, beta=0.9):
    theta, v = theta.astype(np.float32), v.astype(np.float32)
    v *= beta
    v += gradient(theta)
    theta -= lr * v
    return [theta, v]


AHEAD = "ahead = theta - lr * beta * v"
nesterov_step.mistake(
    "no-look-ahead",
    "This is ordinary momentum: the gradient is measured at theta. Where does equation (4) measure it?",
    ("gradient(ahead)", "gradient(theta)"),
)
nesterov_step.mistake(
    "looks-behind",
    "This looks behind instead of ahead. Our v points uphill, so theta is about to move against it.",
    (AHEAD, "ahead = theta + lr * beta * v"),
)
nesterov_step.mistake(
    "looks-too-far",
    "The look-ahead point lacks a factor. The old velocity will be shrunk by beta, and then scaled by lr.",
    (AHEAD, "ahead = theta - beta * v"),
)
nesterov_step.mistake(
    "look-ahead-outside",
    "The gradient is measured at theta, and then shifted. Shift the point instead, inside the call.",
    ("gradient(ahead)", "gradient(theta) - lr * beta * v"),
)
nesterov_step.mistake("looks-too-far", None, (AHEAD, "ahead = theta - lr * v"))
nesterov_step.mistake(
    "lr-inside-velocity",
    None,
    (AHEAD, "ahead = theta + beta * v"),
    (KEPT, "v = beta * v - lr * "),
    (MOVE, "theta = theta + v"),
)
nesterov_step.mistake(
    "lr-inside-velocity",
    None,
    (AHEAD, "ahead = theta - beta * v"),
    (KEPT, KEPT + "lr * "),
    (MOVE, "theta = theta - v"),
)
nesterov_step.mistake(
    "steps-from-look-ahead",
    "v is right, but the step starts from the look-ahead point, so the old velocity counts twice. Step "
    "from the original theta.",
    (MOVE, "theta = ahead - lr * v"),
)
nesterov_step.mistake(
    "rearranged-form",
    "This is the rearranged form that libraries such as PyTorch use. It is a sound method, but its theta "
    "stands for the look-ahead point, so the numbers differ. Follow equation (4).",
    ("gradient(ahead)", "gradient(theta)"),
    (MOVE, "theta = theta - lr * (gradient(theta) + beta * v)"),
)


@nesterov_step.right
def nesterov_through_momentum(theta, v, gradient, lr, beta=0.9):
    return momentum_step(theta, v, lambda point: gradient(point - lr * beta * v), lr, beta)


@nesterov_step.right
def nesterov_as_jump_and_correction(theta, v, gradient, lr, beta=0.9):
    jumped = (theta - lr * beta * v).astype(np.float32)
    g = gradient(jumped)
    return jumped - lr * g, g + beta * v


@nesterov_step.right
def nesterov_with_lists(theta, v, gradient, lr, beta=0.9):
    indices = range(len(theta))
    g = gradient([theta[j] - lr * beta * v[j] for j in indices])
    new_v = [beta * v[j] + g[j] for j in indices]
    return [theta[j] - lr * new_v[j] for j in indices], new_v


# adagrad_step, rmsprop_step and adam_step

adagrad_step = Exercise(
    "adagrad_step",
    outputs=("theta", "s"),
    hints=[
        "You need g twice, so call gradient once and give the result a name.",
        "**, np.sqrt and / already work entry by entry. You need no sum and no loop.",
        "Update s first. Then mind the brackets: the divisor is the root of s, plus eps.",
    ],
)
rmsprop_step = Exercise(
    "rmsprop_step",
    outputs=("theta", "s"),
    hints=[
        "Start from your adagrad_step. Only the update of s changes.",
        "The weights of an average add up to 1. The old s gets beta, and the squared gradient gets the rest.",
    ],
)
adam_step = Exercise(
    "adam_step",
    outputs=("theta", "v", "s", "t"),
    hints=[
        "Work in this order: count the step, find g, update both averages, correct both, and move theta.",
        "Give the corrected averages names of their own, such as v_hat and s_hat, so that you can still "
        "return v and s. In Python, a to the power t is a**t.",
        "Test yourself: on a first step, every parameter with a gradient should move by lr, to many digits.",
    ],
)


@adagrad_step.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([3.0]), np.array([16.0]), TOY, 0.5, note=BY_HAND)
    for k, lr in zip(SIZES, (0.3, 1.5, 0.1), strict=True):
        yield Case(
            signed(rng, k), squares(rng, k), draw_gradient(rng, k), lr, note=f"{k} parameters, lr={lr}"
        )
    yield tiny_gradients(rng, [np.zeros(3)])


@rmsprop_step.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([5.0]), np.array([15.0]), TOY, 0.4, 0.9, note=BY_HAND)
    for k, lr, beta in zip(SIZES, (0.3, 1.5, 0.1), (0.8, 0.6, 0.99), strict=True):
        note = f"{k} parameters, lr={lr}, beta={beta}"
        yield Case(signed(rng, k), squares(rng, k), draw_gradient(rng, k), lr, beta, note=note)
    yield tiny_gradients(rng, [np.zeros(3)], 0.9)


@adam_step.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(np.array([2.0]), np.zeros(1), np.zeros(1), 0, TOY, 0.1, 0.9, 0.999, note=BY_HAND)
    for k, t, lr, betas in [(2, 1, 0.3, (0.8, 0.95)), (3, 4, 1.5, (0.7, 0.9)), (5, 40, 0.5, (0.9, 0.999))]:
        memory = signed(rng, k), squares(rng, k), t
        note = f"{k} parameters, t={t}, lr={lr}, beta1={betas[0]}, beta2={betas[1]}"
        yield Case(signed(rng, k), *memory, draw_gradient(rng, k), lr, *betas, note=note)
    yield tiny_gradients(rng, [np.zeros(3), np.zeros(3), 0], 0.9, 0.999)


for exercise, size in [(adagrad_step, "s"), (rmsprop_step, "s"), (adam_step, "s_hat")]:
    divisor = f"(np.sqrt({size}) + eps)"
    exercise.mistake("ascent", ASCENT, ("theta - lr", "theta + lr"))
    exercise.mistake(
        "eps-inside-root",
        "This puts eps under the square root. Some libraries do, and with ordinary gradients you could not "
        "tell. With tiny ones it shortens the steps a great deal. In this lesson eps goes outside.",
        (divisor, f"np.sqrt({size} + eps)"),
    )
    exercise.mistake(
        "no-eps",
        "A parameter that has had no gradient yet gives 0 / 0. Add eps to the divisor, inside its brackets.",
        (divisor, f"np.sqrt({size})"),
    )
    exercise.mistake("no-eps", None, (divisor, f"np.sqrt({size}) + eps"))
    exercise.mistake(
        "eps-ignored", "This always uses 1e-8. Use the eps that the function is given.", ("+ eps", "+ 1e-8")
    )
    exercise.mistake(
        "no-square-root",
        "s holds squares of gradients. Take its root before you divide, so that it is on their scale.",
        (divisor, f"({size} + eps)"),
    )
    exercise.mistake(
        "one-rate-for-all",
        "The squared gradients are summed over the parameters, so they all share one rate again. Square "
        "each entry, and keep them apart.",
        ("g**2", "g @ g"),
    )
    exercise.mistake(
        "not-squared",
        "s collects the gradients themselves, so opposite signs cancel. It should collect their squares.",
        ("g**2", "g"),
    )
    exercise.mistake(
        "doubled-for-squared", "The gradient is doubled. In Python, g squared is g**2.", ("g**2", "g * 2")
    )
    exercise.mistake("toy-gradient", TOY_GRADIENT, ("gradient(theta)", "theta"))
    exercise.mistake("changes-argument", None, ("theta = theta - lr", "theta -= lr"))

for exercise in (adagrad_step, rmsprop_step):
    exercise.mistake(
        "old-s",
        "The new s is right, but the step divides by the old one. Update s first, and then use it.",
        ("g = gradient(theta)", "g, old = gradient(theta), s"),
        ("np.sqrt(s)", "np.sqrt(old)"),
    )
    exercise.mistake(
        "root-returned",
        "The step is right, but you return the root of s. The next step needs s itself.",
        ("return theta, s", "return theta, np.sqrt(s)"),
    )
    exercise.mistake(
        "old-memory-returned",
        OLD_MEMORY,
        ("g = gradient(theta)", "g, old = gradient(theta), s"),
        ("return theta, s", "return theta, old"),
    )
    exercise.mistake("wrong-order", None, ("return theta, s", "return s, theta"))

adagrad_step.mistake(
    "history-forgotten",
    "s is replaced by this step's squared gradient. It should keep all the earlier ones too.",
    ("s + g**2", "g**2"),
)
adagrad_step.mistake("changes-argument", None, ("s = s + g", "s += g"))


@adagrad_step.right
def adagrad_with_a_loop(theta, s, gradient, lr, eps=1e-8):
    theta, s, g = list(theta), list(s), gradient(theta)
    for j in range(len(g)):
        s[j] += g[j] * g[j]
        theta[j] -= lr * g[j] / (s[j] ** 0.5 + eps)
    return theta, s


@adagrad_step.right
def adagrad_as_rates(theta, s, gradient, lr, eps=1e-8):
    total = s + np.square(gradient(theta))
    return plain_step(theta, gradient, lr / (eps + np.sqrt(total))), total


@adagrad_step.right
def adagrad_with_hypot(theta, s, gradient, lr, eps=1e-8):
    g = np.float32(gradient(theta))
    root = np.hypot(np.sqrt(np.float32(s)), g)
    return theta - g / (root + eps) * lr, root**2


AVERAGE = "beta * s + (1 - beta) * g**2"
rmsprop_step.mistake(
    "still-adagrad",
    "This is AdaGrad's sum, which never forgets. Equation (6) averages.",
    (AVERAGE, "s + g**2"),
)
rmsprop_step.mistake(
    "not-an-average",
    "The two weights in s do not add up to 1. Unlike the velocity of equation (3), this is a true average.",
    (AVERAGE, "beta * s + g**2"),
)
rmsprop_step.mistake("not-an-average", None, (AVERAGE, "s + (1 - beta) * g**2"))
rmsprop_step.mistake("lost-brackets", WEIGHT_BRACKETS, ("(1 - beta)", "1 - beta"))
rmsprop_step.mistake(
    "weight-squared",
    "The weight 1 - beta is squared along with the gradient. Square g alone.",
    ("(1 - beta) * g**2", "((1 - beta) * g) ** 2"),
)
rmsprop_step.mistake("weights-swapped", BETA_BACKWARDS, (AVERAGE, "(1 - beta) * s + beta * g**2"))
rmsprop_step.mistake("beta-ignored", BETA_IGNORED, (AVERAGE, "0.9 * s + 0.1 * g**2"))
rmsprop_step.mistake("changes-argument", None, ("s = beta * s +", "s *= beta; s +="))


@rmsprop_step.right
def rmsprop_with_a_loop(theta, s, gradient, lr, beta=0.9, eps=1e-8):
    theta, s = theta.copy(), s.copy()
    for j, g in enumerate(gradient(theta)):
        s[j] = beta * s[j] + (1 - beta) * g * g
        theta[j] -= lr / (s[j] ** 0.5 + eps) * g
    return theta, s


@rmsprop_step.right
def rmsprop_as_a_nudge(theta, s, gradient, lr, beta=0.9, eps=1e-8):
    g = gradient(theta)
    average = (s + (1 - beta) * (g * g - s)).astype(np.float32)
    return [theta - lr * g / (average**0.5 + eps), average]


@rmsprop_step.right
def rmsprop_through_adagrad(theta, s, gradient, lr, beta=0.9, eps=1e-8):
    share = np.sqrt(1 - beta)
    return adagrad_step(theta, beta * s, lambda point: share * gradient(point), lr / share, eps)


V_HAT, S_HAT, RESULTS = "v / (1 - beta1**t)", "s / (1 - beta2**t)", "return theta, v, s, t"
adam_step.mistake(
    "no-bias-correction",
    "The averages are right, but they are used as they are. Correct both as in equation (9) before you step.",
    (V_HAT, "v"),
    (S_HAT, "s"),
)
adam_step.mistake(
    "half-corrected", "Only one average is corrected. Both start from zero, so both are biased.", (S_HAT, "s")
)
adam_step.mistake("half-corrected", None, (V_HAT, "v"))
adam_step.mistake(
    "t-from-0",
    "The correction uses t as it came in. Some code passes in the number of this step, but here t counts "
    "the steps already taken: it starts at 0, where the correction divides by zero. Add 1 first.",
    ("t = t + 1", "pass"),
    (RESULTS, RESULTS + " + 1"),
)
adam_step.mistake("t-from-0", None, ("t = t + 1", "pass"))
adam_step.mistake(
    "count-not-returned",
    "The step is right, but the count that you return is not. It should be 1 more than the t that came in.",
    (RESULTS, RESULTS + " - 1"),
)
adam_step.mistake("count-not-returned", None, (RESULTS, RESULTS + " + 1"))
adam_step.mistake(
    "corrected-averages-returned",
    "The step is right, but you return the corrected averages, so the next step would correct them again. "
    "Return v and s as equation (7) leaves them.",
    (RESULTS, "return theta, v_hat, s_hat, t"),
)
adam_step.mistake(
    "power-misplaced",
    "The correction is right only on the first step. In equation (9), beta alone is raised to the power t.",
    (V_HAT, "v / (1 - beta1) ** t"),
    (S_HAT, "s / (1 - beta2) ** t"),
)
adam_step.mistake("power-misplaced", None, (V_HAT, "v / (1 - beta1) ** t"))
adam_step.mistake("power-misplaced", None, (S_HAT, "s / (1 - beta2) ** t"))
adam_step.mistake(
    "lost-brackets", WEIGHT_BRACKETS, ("(1 - beta1)", "1 - beta1"), ("(1 - beta2)", "1 - beta2")
)
adam_step.mistake("power-misplaced", None, (V_HAT, "v / (1 - beta1)"), (S_HAT, "s / (1 - beta2)"))
adam_step.mistake("power-misplaced", None, (V_HAT, "v / (1 - beta1 * t)"), (S_HAT, "s / (1 - beta2 * t)"))
adam_step.mistake(
    "betas-mixed-up",
    "One average meets the other's beta. beta1 always goes with v, and beta2 with s.",
    ("t = t + 1", "t, beta1, beta2 = t + 1, beta2, beta1"),
)
adam_step.mistake("betas-mixed-up", None, ("beta2**t", "beta1**t"))
adam_step.mistake("betas-mixed-up", None, ("(1 - beta2) * g", "(1 - beta1) * g"))
adam_step.mistake("beta-ignored", BETA_IGNORED, ("t = t + 1", "t, beta1, beta2 = t + 1, 0.9, 0.999"))
adam_step.mistake(
    "velocity-not-averaged",
    "This is the velocity of equation (3). Adam's v is an average, so the gradient has a weight too.",
    ("(1 - beta1) * g", "g"),
)
adam_step.mistake(
    "raw-gradient-in-step",
    "The step uses g itself, as RMSProp does. Adam steps along the corrected average of the gradients.",
    ("lr * v_hat", "lr * g"),
)
adam_step.mistake(
    "eps-before-correction",
    "This folds the correction into the learning rate, as some libraries do. That adds eps to the "
    "uncorrected root, which matters for tiny gradients. Equation (9) corrects s first.",
    ("(np.sqrt(s_hat) + eps)", "(np.sqrt(s) + eps) * np.sqrt(1 - beta2**t)"),
)
adam_step.mistake("changes-argument", None, ("v = beta1 * v +", "v *= beta1; v +="))
adam_step.mistake("wrong-order", None, (RESULTS, "return theta, s, v, t"))


@adam_step.right
def adam_with_a_loop(theta, v, s, t, gradient, lr, beta1=0.9, beta2=0.999, eps=1e-8):
    g = gradient(theta)
    theta, v, s = list(theta), list(v), list(s)
    t += 1
    for j in range(len(g)):
        v[j] += (1 - beta1) * (g[j] - v[j])
        s[j] += (1 - beta2) * (g[j] ** 2 - s[j])
        theta[j] -= lr * v[j] / (1 - pow(beta1, t)) / ((s[j] / (1 - pow(beta2, t))) ** 0.5 + eps)
    return theta, v, s, t


@adam_step.right
def adam_with_a_helper(theta, v, s, t, gradient, lr, beta1=0.9, beta2=0.999, eps=1e-8):
    def average(old, new, beta):
        updated = np.float32(beta * old + (1 - beta) * new)
        return updated, updated / (1 - beta ** (t + 1))

    v, mean = average(v, gradient(theta), beta1)
    s, square = average(s, gradient(theta) ** 2, beta2)
    return theta - lr * mean / (np.sqrt(square) + eps), v, s, t + 1.0


@adam_step.right
def adam_with_a_corrected_rate(theta, v, s, t, gradient, lr, beta1=0.9, beta2=0.999, eps=1e-8):
    g, t = gradient(theta), t + 1
    v, s = beta1 * v + (1 - beta1) * g, beta2 * s + (1 - beta2) * g * g
    root = np.sqrt(1 - beta2**t)
    return [theta - lr * root / (1 - beta1**t) * v / (np.sqrt(s) + eps * root), v, s, t]


# linear_gradient

linear_gradient = Exercise(
    "linear_gradient",
    hints=[
        "Start with the errors of equation (10). They should have shape (m,).",
        "You want one number for each column of X. A (k, m) matrix times an array of shape (m,) gives shape "
        "(k,). The matrix product is @, whereas * multiplies entry by entry.",
        "m is the number of rows that you were given. It will change from one batch to the next.",
    ],
)


@linear_gradient.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    tiny = np.array([[1.0, 1.0], [2.0, 1.0], [3.0, 1.0]])
    yield Case(tiny, np.array([2.0, 7.0, 9.0]), np.array([2.0, 1.0]), note=BY_HAND)
    for m, k in [(7, 4), (3, 5), (1, 3)]:
        X, y = rng.normal(0, 1.5, (m, k)).round(1), rng.normal(3, 2, m).round(1)
        yield Case(X, y, signed(rng, k), note=f"m={m}, k={k}")


linear_gradient.mistake(
    "sign-flipped",
    "Every sign is flipped. An error is the prediction minus the target.",
    ("X @ theta - y", "y - X @ theta"),
)
linear_gradient.mistake(
    "missing-2", "Your gradient is half of the true one. Our loss has no 1/2 in front.", ("2 * (X", "(X")
)
linear_gradient.mistake(
    "sum-for-mean",
    "Your gradient is m times too large, so larger batches would take longer steps. Divide by m.",
    (" / len(y)", ""),
)
linear_gradient.mistake(
    "wrong-count",
    "This divides by the wrong number. m is the number of examples: the rows of this X.",
    ("len(y)", "len(theta)"),
)
linear_gradient.mistake("wrong-count", None, ("len(y)", "X.size"))
linear_gradient.mistake(
    "halved-for-doubled",
    "Your gradient is a quarter of the true one. Equation (11) multiplies by 2, and divides only by m.",
    ("len(y)", "(4 * len(y))"),
)
linear_gradient.mistake("wrong-count", None, ("len(y)", "342"))
linear_gradient.mistake(
    "divided-by-m-twice",
    "Your gradient is m times too small. If you used np.mean, it has already divided by m.",
    ("len(y)", "len(y) ** 2"),
)
linear_gradient.mistake(
    "no-transpose",
    "X is (m, k) and the errors are (m,), so they do not fit this way round. The sum of "
    "equation (11) runs down each column of X.",
    ("X.T @ errors", "X @ errors"),
)
linear_gradient.mistake(
    "star-for-matrix-product",
    "* multiplies entry by entry, and adds nothing up. The matrix product is @.",
    ("X.T @ errors", "X.T * errors"),
)
linear_gradient.mistake("star-for-matrix-product", None, ("X @ theta", "X * theta"))
linear_gradient.mistake(
    "summed-to-one-number",
    "This adds up over the parameters as well. The gradient has one entry for each of them.",
    ("(X.T @ errors)", "np.sum(X.T @ errors)"),
)
linear_gradient.mistake("summed-to-one-number", None, ("(X.T @ errors)", "np.mean(X.T @ errors)"))
linear_gradient.mistake("summed-to-one-number", None, ("(X.T @ errors) / len(y)", "np.mean(X.T @ errors)"))


@linear_gradient.right
def linear_with_loops(X, y, theta):
    total = [0.0] * len(theta)
    for row, target in zip(X, y, strict=True):
        for j, value in enumerate(row):
            total[j] += 2 * (row.dot(theta) - target) * value / len(X)
    return total


@linear_gradient.right
def linear_as_a_mean(X, y, theta):
    return (-2 * np.mean((y - np.sum(X * theta, axis=1))[:, None] * X, axis=0)).astype(np.float32)


@linear_gradient.right
def linear_with_einsum(X, y, theta):
    return 2 / X.shape[0] * (np.einsum("ij,ik,k->j", X, X, theta) - y @ X)


# make_minibatches

make_minibatches = Exercise(
    "make_minibatches",
    hints=[
        "Shuffle the row numbers, not the data. Then one order serves for both X and y, and neither changes.",
        "range(0, 11, 4) gives 0, 4 and 8: where each batch begins.",
        "A slice that runs past the end just stops there, so the short last batch needs no special care.",
    ],
)


@make_minibatches.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    for n, batch_size in [(11, 4), (12, 3), (21, 5), (10, 16)]:
        yield Case(n, batch_size, int(rng.integers(1000)), note=f"{n} rows in batches of {batch_size}")


@make_minibatches.probe
def _(f: Callable[..., Any], n: int, batch_size: int, seed: int) -> dict[str, bool]:
    def epoch(n: int, batch_size: int, seed: int) -> list[tuple[list[Any], list[Any]]]:
        # Row i is [i, 100 + i], and its target is 1000 + i.
        X, y = np.arange(n)[:, None] + np.array([0.0, 100.0]), 1000.0 + np.arange(n)
        batches = f(X, y, batch_size, Expr(f"np.random.default_rng({seed})"))
        return [(np.asarray(rows).tolist(), np.asarray(targets).tolist()) for rows, targets in batches]

    def numbers(batches: list[tuple[list[Any], list[Any]]]) -> list[list[float]]:
        return [[row[0] for row in rows] for rows, _ in batches]

    # Randomness is judged on 60 rows, where a fair shuffle cannot look unfair by chance.
    small = [epoch(n, batch_size, seed + i) for i in (0, 1)]
    first, again, other = (numbers(epoch(60, 6, seed + i)) for i in (0, 0, 1))
    drawn = all(any(numbers(e)) for e in small) and any(first)  # an empty result proves nothing
    sizes = [n % batch_size] * (n % batch_size > 0) + [batch_size] * (n // batch_size)
    return {
        "every row is used exactly once": all(sorted(sum(numbers(e), [])) == list(range(n)) for e in small),
        "each row stays whole, with its own target": drawn
        and all(
            rows == [[target - 1000, target - 900] for target in targets] for rows, targets in sum(small, [])
        ),
        "all batches are full, except for one that holds any leftover rows": all(
            sorted(map(len, numbers(e))) == sizes for e in small
        ),
        "neighbouring rows are scattered among the batches": (
            drawn and np.mean([number + 1 in batch for batch in first for number in batch]) < 0.5
        ),
        "the same seed gives the same batches": drawn and first == again,
        "another seed gives other batches": first != other,
    }


ORDER, STARTS = "rng.permutation(len(y))", "range(0, len(y), batch_size)"
make_minibatches.mistake(
    "not-shuffled",
    "The rows are still in their old order. If you used rng.permutation, it returns a new array: do you "
    "use that result?",
    (ORDER, "np.arange(len(y))"),
)
make_minibatches.mistake(
    "split-before-shuffling",
    "Each batch still holds rows that were neighbours. Shuffle all the rows first, and then split them.",
    (ORDER, "np.arange(len(y))"),
    ("X[rows], y[rows]", "X[rows := rng.permutation(rows)], y[rows]"),
)
make_minibatches.mistake(
    "split-before-shuffling",
    None,
    (ORDER, "np.arange(len(y))"),
    (STARTS, f"rng.permutation({STARTS})"),
)
make_minibatches.mistake(
    "targets-out-of-step",
    "Rows have lost their own targets, so there is nothing left to learn. Draw one order, and use it for "
    "both X and y.",
    ("batches = []", "batches, y = [], rng.permutation(y)"),
)
make_minibatches.mistake(
    "last-batch-dropped",
    "The leftover rows are thrown away. Some libraries offer that, but here they make one shorter batch.",
    (STARTS, "range(0, len(y) - batch_size + 1, batch_size)"),
)
make_minibatches.mistake(
    "empty-batch",
    "When the rows divide evenly, there is an extra batch with nothing in it. Its gradient would be 0 / 0.",
    (STARTS, "range(0, len(y) + 1, batch_size)"),
)
make_minibatches.mistake(
    "drawn-with-replacement",
    "Some rows come twice, and others never. Sampling like that also works for training, but an epoch uses "
    "each row exactly once.",
    (ORDER, "rng.choice(len(y), len(y))"),
)
make_minibatches.mistake(
    "rng-ignored",
    "The same seed gives different batches, so the randomness comes from elsewhere, such as np.random. "
    "Use the rng that the function is given.",
    (ORDER, "np.random.permutation(len(y))"),
)
make_minibatches.mistake(
    "fixed-seed",
    "Every epoch gets the same shuffle. Do not make or seed a generator inside the function: use rng.",
    (ORDER, "np.random.default_rng(0).permutation(len(y))"),
)
make_minibatches.mistake(
    "first-batch-only",
    "Only the first batch's rows come back. Is your return inside the loop? If not, look at your slices: "
    "the number after the colon is where a slice ends, not how long it is.",
    ("return batches", "    return batches"),
)
make_minibatches.mistake(
    "no-batches",
    "No rows come back. Do you add each batch to the list that you return?",
    ("batches.append((X[rows], y[rows]))", "pass"),
)
make_minibatches.mistake("first-batch-only", None, ("first + batch_size", "batch_size"))
make_minibatches.mistake(
    "batches-overlap",
    "Some rows come twice, and others never. Does each batch start one row after the last? It should start "
    "batch_size rows later.",
    (STARTS, "range(len(y) // batch_size)"),
)
make_minibatches.mistake(
    "shuffle-returns-none",
    "Something here is None. rng.shuffle rearranges its argument and returns nothing, whereas "
    "rng.permutation returns the shuffled array.",
    (ORDER, "rng.shuffle(np.arange(len(y)))"),
)
make_minibatches.mistake(
    "changes-argument",
    None,
    ("batches = []", "batches, X[:], y[:], order = [], X[order], y[order], np.arange(len(y))"),
)


@make_minibatches.wrong(
    "split-evenly",
    "The rows are shared out evenly among the batches. That is a reasonable scheme, but here every batch "
    "has batch_size rows, and only one can be shorter.",
)
def batches_of_like_size(X, y, batch_size, rng):
    parts = np.array_split(rng.permutation(len(y)), int(np.ceil(len(y) / batch_size)))
    return [(X[rows], y[rows]) for rows in parts]


@make_minibatches.wrong(
    "two-lists",
    "You return all the X batches, and then all the y batches. Return one list, of pairs (X_batch, y_batch).",
)
def batches_in_two_lists(X, y, batch_size, rng):
    parts = np.split(rng.permutation(len(y)), range(batch_size, len(y), batch_size))
    return [X[rows] for rows in parts], [y[rows] for rows in parts]


@make_minibatches.right
def batches_from_one_table(X, y, batch_size, rng):
    table = np.column_stack([X, y]).astype(np.float32)
    rng.shuffle(table)
    return [[part[:, :-1], part[:, -1]] for part in np.split(table, range(batch_size, len(X), batch_size))]


@make_minibatches.right
def batches_from_a_generator(X, y, batch_size, rng):
    order = np.argsort(rng.random(len(X)))
    while len(order):
        yield X[order[:batch_size]], y[order[:batch_size]]
        order = order[batch_size:]


@make_minibatches.right
def batches_drawn_from_a_hat(X, y, batch_size, rng):
    hat, batches = list(range(len(X))), []
    while hat:
        rows = sorted(hat.pop(rng.integers(len(hat))) for _ in range(min(batch_size, len(hat))))
        batches.append(([X[i] for i in rows], [y[i] for i in rows]))
    return batches


# cosine_schedule

cosine_schedule = Exercise(
    "cosine_schedule",
    hints=[
        "np.arange(T) gives all the step numbers at once, from 0 to T - 1.",
        "np.cos works on a whole array, in radians, and pi is np.pi. Check your first rate: it should be lr.",
    ],
)


@cosine_schedule.cases
def _(rng: np.random.Generator) -> Iterator[Case]:
    yield Case(0.4, 3, note=BY_HAND)
    for num_steps in (1, int(rng.integers(5, 10)), int(rng.integers(20, 40))):
        yield Case(round(float(rng.uniform(0.1, 0.9)), 2), num_steps)


STEPS, WAVE = "np.arange(num_steps)", "(1 + np.cos(np.pi * t / num_steps)) / 2"
cosine_schedule.mistake(
    "ends-at-zero",
    "Your last rate is exactly 0. Some schedules do that, but equation (12) divides by T, not T - 1, and "
    "so stops just short. np.linspace includes its end point unless told not to.",
    ("np.pi * t / num_steps", "np.linspace(0, np.pi, num_steps)"),
)
cosine_schedule.mistake("ends-at-zero", None, ("t / num_steps", "t / (num_steps - 1)"))
cosine_schedule.mistake(
    "t-from-1",
    "Your steps are numbered from 1, as in Adam. Here they start at 0, so that the first uses the full rate.",
    (STEPS, "np.arange(1, num_steps + 1)"),
)
cosine_schedule.mistake(
    "one-too-many",
    "There is one rate too many. The last step is number T - 1.",
    (STEPS, "np.arange(num_steps + 1)"),
)
cosine_schedule.mistake(
    "not-halved", "Your first rate is twice lr, since 1 + cos(0) is 2.", (WAVE, WAVE.removesuffix(" / 2"))
)
cosine_schedule.mistake(
    "goes-negative",
    "A cosine runs from 1 down to -1, so your later rates are negative and would step uphill. Equation (12) "
    "shifts and halves it.",
    (WAVE, "np.cos(np.pi * t / num_steps)"),
)
cosine_schedule.mistake(
    "lost-brackets",
    "Only the cosine is halved. In equation (12), the whole of 1 + cos is.",
    (WAVE, "(1 + np.cos(np.pi * t / num_steps) / 2)"),
)
cosine_schedule.mistake(
    "wrong-angle",
    "The angle should go from 0 towards pi over the run, which is half a wave.",
    ("np.pi * t", "2 * np.pi * t"),
)
cosine_schedule.mistake("rounded-pi", "Very close, but 3.14 is too rough. Use np.pi.", ("np.pi", "3.14"))
cosine_schedule.mistake(
    "one-too-few",
    "The last rate is missing. range(T) and np.arange(T) already stop at T - 1.",
    (STEPS, "np.arange(num_steps - 1)"),
)
cosine_schedule.mistake(
    "no-learning-rate", "Your rates start from 1, whatever lr is. Scale them by lr.", ("lr * (1", "(1")
)
cosine_schedule.mistake(
    "compounded",
    "Each rate is made from the one before, so they fall too fast. Make each from the original lr.",
    (WAVE, f"np.cumprod({WAVE})"),
)
cosine_schedule.mistake("wrong-angle", None, ("np.pi * t", "t"))
cosine_schedule.mistake("wrong-angle", None, ("np.pi * t", "180 * t"))


@cosine_schedule.right
def schedule_with_a_loop(lr, num_steps):
    import math

    return [0.5 * lr * (math.cos(t * math.pi / num_steps) + 1) for t in range(num_steps)]


@cosine_schedule.right
def schedule_with_linspace(lr, num_steps):
    return lr / 2 * (1 + np.cos(np.linspace(0, np.pi, num_steps, endpoint=False, dtype=np.float32)))


@cosine_schedule.right
def schedule_as_a_square(lr, num_steps):
    return lr * np.cos(np.radians(90 * np.arange(num_steps) / num_steps)) ** 2


# The predictions, which carry no points. Each question is in the text above its `ask`.

Choice(
    "speed_limit",
    graded=False,
    right="b",
    options=[
        (
            "Above 0.025",
            "There the factor is 0, so θ₁ lands on the bottom in one step. A little higher it changes "
            "sign at each step, but it still shrinks.",
        ),
        (
            "Above 0.05",
            "There the factor is 1 − 40 × 0.05 = −1. Any higher, and each step lands further out on the "
            "other side.",
        ),
        (
            "Above 2",
            "That is the limit for θ₀, whose factor is 1 − lr. The steeper direction gives way much sooner.",
        ),
    ],
)

Choice(
    "adagrad_first_step",
    graded=False,
    right="c",
    options=[
        (
            "θ₀, whose gradient is −4",
            "Its sum of squares is smaller, so it is divided by less. But that only cancels its smaller "
            "gradient: 4 / √16 = 1.",
        ),
        (
            "θ₁, whose gradient is 40",
            "It would under plain descent. AdaGrad divides that 40 by √1600, which is 40 too.",
        ),
        (
            "They move equally far",
            "After one step `s` is the gradient squared, so each gradient is divided by its own size. "
            "Both move by lr.",
        ),
    ],
)

Choice(
    "one_rate",
    graded=False,
    right="c",
    options=[
        (
            "Yes, a large one",
            "It arrives quickly. But each step also multiplies the noise by the rate, so it keeps being "
            "kicked away from the bottom.",
        ),
        (
            "Yes, a small one",
            "It makes the kicks small, and the useful part of each step just as small. It is calm, but "
            "slow to arrive.",
        ),
        (
            "No",
            "One number scales both the progress and the noise. Arriving needs it large, and staying "
            "needs it small.",
        ),
    ],
)
