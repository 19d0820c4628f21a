"""An alias does not slip past a rule, and a comment or a student's own name does not trip it."""

import pytest

from course_utils.judge.rules import find_breach
from course_utils.judge.suite import Checks, Suite

GIVEN = "import numpy as np\ndef tidy(xs):\n    return [x for x in sorted(xs)]"
FILES = {"helpers": "def order(xs): return sorted(xs)\ndef same(xs): return xs"}


def breach(source, **rules):
    checks = Checks("f", 1, (), (), (), 0, 0, False, "", **rules)
    earlier = Checks("earlier", 1, (), (), (), 0, 0, False, "", kind="value")
    suite = Suite("rules", {"earlier": earlier, "f": checks}, [(GIVEN, False)])
    return find_breach(suite, "f", [GIVEN, *source.split("\n---\n")], FILES.get)


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return sorted(x)",
        "def f(x): x.sort()",
        "def f(x): return np.sort(x)",
        "def f(x): return list(map(sorted, [x]))[0]",
        "f = sorted",
        "s = sorted\n---\ndef f(x): return s(x)",
        "def f(x): return s(x)\n---\ns = sorted",
        "sorted = sorted\ndef f(x): return sorted(x)",
        "def f(x, s=sorted): return s(x)",
        "from builtins import sorted as s\ndef f(x): return s(x)",
        "from numpy import mean, sort as s\ndef f(x): return s(x)",
        "from numpy import *\ndef f(x): return sort(x)",
        "def f(x):\n    from numpy import sort as s\n    return s(x)",
        "def f(x): getattr(x, 'sort')()",
        "def f(x): getattr(x, 'so' + 'rt')()",
        "def f(x): return eval('sorted')(x)",
        "def g(x): return sorted(x)\ndef h(x): return g(x)\ndef f(x): return h(x)",
        "box = {}\nbox['s'] = sorted\ndef f(x): return box['s'](x)",
        "box = []\nbox.append(sorted)\ndef f(x): return box[0](x)",
        "if False:\n    sorted = None\ndef f(x): return sorted(x)",
        "sorted = 1\ndel sorted\ndef f(x): return sorted(x)",
        "def g(sorted): return sorted\ndef f(x): return g(sorted(x))",
        "class A:\n    def sort(self): pass\ndef f(x):\n    A()\n    x.sort()",
        "class f:\n    def __init__(self): self.items = []\n    def sort(self): self.items.sort()",
        "from helpers import order as o\ndef f(x): return o(x)",
        "import helpers as h\ndef f(x): return h.order(x)",
    ],
)
def test_a_forbidden_function_is_found(source):
    assert breach(source, forbidden=("sorted", "sort")).mistake == "forbidden-function"


@pytest.mark.parametrize(
    "source",
    [
        "def f(x):\n    'Not sorted(x).'\n    return x  # x.sort()",
        "def f(x):\n    sorted = []\n    return [sorted for sort in x if sort]",
        "def f(x, sort=True): return dict(sort=sort, how='sorted')",
        "def sort(x): return x\ndef f(x): return sort(x)",
        "def f(x): return sorted(x)\n---\ndef sorted(x): return x",
        "def f(x):\n    def sort(y): return y\n    return sort(x)",
        "class A:\n    def sort(self): self.left.sort()\ndef f(x):\n    a = A()\n    a.sort()",
        "class f:\n    def __init__(self): self.sorted = True\n    def g(self): return self.sorted",
        "def f(x): return sorted(x)\n---\ndef f(x): return x",
        "def f(x): return x\n---\nassert f([2, 1]) == sorted([2, 1])\nunused = sorted",
        "from numpy import mean, sort\ndef f(x): return mean(x)",
        "def f(x): return np.mean(x)\n---\nnp.sort([1])",
        "def f(x): return tidy(x)",
        "earlier = sorted([2, 1])\nf = earlier[0]",
        "xs = [2, 1]\nxs.index(sorted(xs)[0])\nf = xs[1]",
        "import helpers\ndef f(x): return helpers.same(x)",
    ],
)
def test_a_students_own_name_is_no_breach(source):
    assert breach(source, forbidden=("sorted", "sort")) is None


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("def f(x):\n    for y in x: pass", "for y in x: pass"),
        ("def g(x):\n    while x: pass\ndef f(x): g(x)", "while x: pass"),
        ("def f(x):\n    return sum(y for y in x)", "return sum(y for y in x)"),
        ("f = 0\nfor y in [1]:\n    f += y", "for y in [1]:"),
        ("def f(x): return tidy(x)  # for y in x\nfor y in [1]: print(f([y]))", None),
    ],
)
def test_loops(source, line):
    found = breach(source, loops=False)
    assert (found and found.line) == line
