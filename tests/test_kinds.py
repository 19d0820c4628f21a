"""Each kind of question, judged in this process: what passes, what fails, and what the card says."""

import datetime
import json
import subprocess
import sys
from functools import partial

import matplotlib.pyplot as plt
import pytest
from lessons import ROOT
from manual import one_exercise, write_lesson

from course_utils.authoring.build import PUBLIC, build_suites
from course_utils.authoring.lesson import load_lesson
from course_utils.authoring.variant import Variant
from course_utils.authoring.verify import verify_asserts, verify_exercise
from course_utils.errors import CourseError
from course_utils.judge.compare import difference
from course_utils.judge.explain import explain
from course_utils.judge.invoke import invoke
from course_utils.judge.stored import dump_suite, load_suite
from course_utils.judge.verdict import judge, score
from course_utils.judge.wire import decode, encode


class Marker:
    def __init__(self, folder):
        self.lesson = load_lesson(folder)
        public, self.hidden = build_suites(self.lesson, PUBLIC, "secret")
        self.released = dump_suite(public)
        self.public = load_suite(self.released)

    def __call__(self, name, source=None, *edits, at_home=False):
        source = source or self.lesson.solution(name)
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        answer = Variant(self.lesson, name, source, seconds=60)
        public = judge(self.public.exercises[name], answer)
        is_graded = score(public) and not at_home
        return explain(public, judge(self.hidden.exercises[name], answer) if is_graded else None)


@pytest.fixture(scope="module")
def mark(tmp_path_factory):
    return Marker(write_lesson(tmp_path_factory.mktemp("source")))


def body(signature, *lines):
    return "\n".join(
        [f"def {signature}:", "    ### BEGIN SOLUTION", *(f"    {x}" for x in lines), "    ### END SOLUTION"]
    )


@pytest.mark.slow
def test_the_manuals_examples_are_proved(mark):
    for name in mark.lesson.exercises:
        proof = verify_exercise(mark.lesson, name, 2)
        assert proof.faults + proof.gaps == []
    assert verify_asserts(mark.lesson).right == 1


BAR = "t = sales.groupby('shop').amount.sum()"
LABELLED = "plt.title('takings '); plt.ylabel('Pounds')"
GROUPED = "t = sales.groupby('shop').agg(last_day=('day', 'max'), total=('amount', 'sum'))"
SHARE = "share(total, people, *, tip=0)"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("factorial", "from math import factorial"),
        ("share", body(SHARE, "if people < 1: raise UnicodeError", "return total / people + tip / people")),
        (
            "countdown",
            body("countdown()", "print(*range(int(input()), 0, -1), 'Go!\\n', sep=' \\n')", "return 1"),
        ),
        ("takings", body("takings(sales)", GROUPED, "return t.reset_index().iloc[::-1]")),
        ("takings", body("takings(sales)", GROUPED, "return t.reset_index().astype({'shop': 'category'})")),
        (
            "plot_takings",
            body("plot_takings(sales)", BAR, "t.sort_values().plot.bar()", LABELLED, "plt.show()"),
        ),
        ("plot_takings", body("plot_takings(sales)", BAR, "t.plot.bar(color='r')", LABELLED, "plt.close()")),
        ("plot_takings", body("plot_takings(sales)", BAR, "for k in t.index: plt.bar(k, t[k])", LABELLED)),
        ("mean_height", "mean_height = np.float32(sum(heights.dropna()) / 4)"),
        ("sturdy", "sturdy = ' (B) '"),
        ("sturdy", "sturdy = ['b']"),
        ("sturdy", "sturdy = 'the median'"),
    ],
)
def test_a_right_answer_passes(mark, name, source):
    result = mark(name, source)
    assert (result.state, result.score) == ("passed", 4), result.message


@pytest.mark.parametrize(
    ("name", "edit", "points", "words"),
    [
        ("factorial", ("return 1 if", "return 1.0 if"), 0, "expected"),
        ("variance", ("/ len(x)", "/ (len(x) - 1)"), 2, "divided-by-n-minus-1"),
        ("variance", ("/ len(x)", "/ (len(x) - 1 + (len(x) == 8))"), 0, "result is"),
        ("share", (" + tip", ""), 0, "**example(share, 3).kwargs"),
        ("share", ("people < 1", "people == 0"), 3, "it returned -15, expected it to raise ValueError"),
        ("share", ("ValueError", "KeyError"), 3, "expected ValueError"),
        ("share", ("people < 1", "True"), 0, "ValueError"),
        ("countdown", (", 0, -1", ", -1, -1"), 0, "line 4 of the printed text is '0', expected 'Go!'"),
        ("countdown", ('print("Go!")', 'return "Go!"'), 0, "line 4 of the printed text is missing"),
        ("takings", ('"max"', '"min"'), 0, "result['last_day'] in row "),
        ("takings", ('"sum"', '"mean"'), 0, "mean-for-total"),
        ("takings", ("False", "True"), 0, "'shop' in its index, expected it as a column"),
        ("takings", ("return sales", "sales.dropna(inplace=True); return sales"), None, "sales"),
        ("Account", ("-= amount", "+= amount"), 2.66, "at step 3, a.balance is"),
        ("Account", ("raise Overdrawn(self.owner)", "return"), 2.66, "expected it to raise Overdrawn"),
        ("Account", ("Overdrawn", "ValueError"), 2.66, "expected Overdrawn"),
        ("Account", ("self.balance -= amount", "raise NotImplementedError()"), 2.66, "a.withdraw(5) raised"),
        ("Account", ("-= amount", "-= amount; return self.balance"), 4, "all 6 cases"),
        ("plot_takings", (".sum()", ".mean()"), 2, "the bars' height[0] is"),
        ("plot_takings", ('plt.ylabel("pounds")', ""), 2, "expected the y label"),
        ("plot_takings", ("plt.bar", "plt.plot"), 2, "what is drawn is '1 line', expected '3 bars'"),
        ("plot_takings", ("plt.bar(totals.index, totals.values)", ""), 0, "expected"),
        ("mean_height", ("mean()", "sum() / 5"), 2, "counted-the-gap"),
        ("mean_height", ("mean()", "median()"), 0, "mean_height is 1.685, which is not right"),
        ("mean_height", (".mean()", ""), 0, "should be one number"),
        ("sturdy", ('"b"', '"a"'), 0, "Every value pulls on the mean"),
        ("sturdy", ('"b"', '"ab"'), 0, "one letter"),
    ],
)
def test_a_card_says_what_is_wrong(mark, name, edit, points, words):
    result = mark(name, None, edit)
    assert words in result.message
    assert result.score == points or (points is None and result.score < 4)


def test_a_learners_copy_is_the_same_whatever_the_value_and_the_key(mark, tmp_path):
    folder = write_lesson(tmp_path)
    for file, edits in {
        "manual.ipynb": [("heights.mean()", "heights.mean() + 7"), ('sturdy = \\"b', 'sturdy = \\"c')],
        "exercises.py": [('value?", right="b"', 'value?", right="c"'), ("Every value pulls", "All pull")],
    }.items():
        text = (folder / file).read_text()
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        (folder / file).write_text(text)
    assert Marker(folder).released == mark.released


@pytest.mark.parametrize(("name", "edit"), [("sturdy", ('"b"', '"a"')), ("mean_height", ("mean()", "max()"))])
def test_at_home_a_wrong_guess_looks_like_the_right_one(mark, name, edit):
    right, wrong = mark(name, at_home=True), mark(name, None, edit, at_home=True)
    assert (right.state, right.score) == (wrong.state, wrong.score) == ("answered", 0)
    assert "1.69" not in mark(name, None, edit).message
    assert "in the middle" not in mark(name, None, edit).message


def test_several_options_must_all_be_chosen(tmp_path):
    options = "[('2', 'Prime.'), ('4', 'Even.'), ('5', 'Prime too.')]"
    solution = "### BEGIN SOLUTION\nq = ['a', 'c']\n### END SOLUTION"
    mark = Marker(
        one_exercise(tmp_path, 'check("q")', solution, f"Choice('q', options={options}, right=['a', 'c'])")
    )
    answers = ["'C, a'", "{'a', 'c'}", "'a and c'", "'a'", "'abc'", "[]", "'ad'", "None"]
    assert [mark("q", f"q = {one}").score for one in answers] == [4, 4, 4, 0, 0, 0, 0, 0]
    assert mark("q", "q = 'ab'").mistake == "chose-a-b"
    assert "Prime too" not in mark("q", "q = 'a'").message


def test_a_value_is_taken_at_its_check_and_may_be_a_figure(tmp_path):
    examples = [
        ("# given cell", "import matplotlib.pyplot as plt\nfrom course_utils import check\nxs = [1, 2]"),
        ('# answer cell, followed by check("ys")', "### BEGIN SOLUTION\nys = xs\n### END SOLUTION"),
        ("# given cell", "xs.append(3)"),
        (
            '# answer cell, followed by check("ax")',
            "ax = plt.gca()\n### BEGIN SOLUTION\nax.plot(xs)\n### END SOLUTION",
        ),
        (
            "# exercises.py",
            "from course_utils.authoring import Exercise\nExercise('ys'), Exercise('ax', plots=True)",
        ),
    ]
    mark = Marker(write_lesson(tmp_path, examples))
    assert [mark("ys", f"ys = {one}").score for one in ("xs", "(1, 2)", "[1, 2, 3]")] == [4, 4, 0]
    answers = ("ax = plt.figure(); plt.plot([0, 1, 2], xs)", "ax = plt.gca(); ax.plot(xs, xs)", "ax = 3")
    assert [mark("ax", one).score for one in answers] == [4, 0, 0]


def test_checking_a_figure_leaves_the_learners_own_alone(mark):
    mine = plt.figure()
    plt.plot([1, 2])
    assert mark("plot_takings").state == "passed"
    assert (plt.get_fignums(), len(mine.axes[0].patches)) == ([mine.number], 0)
    plt.close(mine)


def test_hidden_cases_stay_hidden_and_count(tmp_path):
    declaration = "Exercise('f', cases=[Case(1), Case(2), Case(987654, hidden=True)])"
    mark = Marker(one_exercise(tmp_path, "check(f)", body("f(x)", "return 3 * x"), declaration))
    result = mark("f", "def f(x): return {1: 3, 2: 6}[x]")
    assert result.score == 0
    assert "987654" not in mark.released + result.message


def test_a_class_attribute_does_not_carry_over(tmp_path):
    counter = "class {0}:\n    made = 0\n    def __init__(self):\n        {0}.made += 1"
    solution = f"### BEGIN SOLUTION\n{counter.format('Bag')}\n### END SOLUTION"
    declaration = "bag = Exercise('Bag', cases=[Calls('a = Bag()', 'Bag.made')] * 2)\n"
    declaration += f"@bag.right\n{counter.format('Other')}"
    lesson = load_lesson(one_exercise(tmp_path, "check(Bag)", solution, declaration))
    proof = verify_exercise(lesson, "Bag", 2)
    assert (proof.faults, proof.right) == ([], 2)


@pytest.mark.parametrize("number", [3**80, -(2**63) - 1, 2**53 + 1, 7**9000], ids=range(4))
def test_integers_of_any_size_are_exact(number):
    for wrap in (lambda n: n, lambda n: [n, -1], lambda n: {"a": (n, 2.5)}):
        expected = decode(json.loads(json.dumps(encode(wrap(number)))))
        assert difference(wrap(number), expected, 1e-4, 1e-6) is None
        assert difference(wrap(number + 1), expected, 1e-4, 1e-6)
        if number < 1e300:
            assert difference(wrap(float(number)), expected, 1e-4, 1e-6)


def test_dates_are_compared_by_value():
    day = decode(encode(datetime.date(2024, 2, 29)))
    assert difference(datetime.datetime(2024, 2, 29), day, 0, 0) is None
    assert difference("2024-02-29", day, 0, 0, "it") == "it is '2024-02-29', expected 2024-02-29"


F, X = body("f(x)", "return 2 * x"), "### BEGIN SOLUTION\nx = 'a'\n### END SOLUTION"
OPTIONS = "options=[('A', ''), ('B', '')]"


@pytest.mark.parametrize(
    ("call", "solution", "declaration", "words"),
    [
        ("check(f)", F, "Exercise('f')", "py:5: f has no cases"),
        ("check(f)", F, "Exercise('f', cases=[1, 2])", "py:5: must yield only Case"),
        ("check(f)", F, "Exercise('f', cases=Case(1))", "py:5: TypeError"),
        ("check(f)", F, "Exercise('f', cases=[Case(1, raises=3)])", "py:5: TypeError: an expected exception"),
        ("check(f)", F, "Exercise('f', cases=[Case(1), Case(2, raises=KeyError)])", "py:5: .*does not raise"),
        ("check(f)", F, "Exercise('f', cases=[Case(None)])", "py:5: .*TypeError.*raises="),
        ("check(f)", F, "Exercise('f', cases=[Case(Expr('1 +'))])", "py:5: SyntaxError"),
        ("check(f)", F, "Exercise('f', cases=[Case(Expr('nowhere'))])", "py:5: NameError"),
        ("check(f)", F, "Exercise('f', cases=[Calls('f(1')])", "py:5: SyntaxError"),
        ("check(f)", F, "Exercise('f', cases=[Calls('f')])", "py:5: .*not plain data"),
        ("check(f)", F, "Exercise('f', cases=[Case(1)], plots=True)", "py:5: .*plots no lines"),
        ("check(f)", F, "Exercise('f', forbidden=['np.sort'])", "py:5: ValueError: forbidden takes bare"),
        (
            "check(f)",
            F,
            "Exercise('f', cases=[Case(1)]).mistake('m', 'M', ('2', '3'), credit=50)",
            "py:5: .*share",
        ),
        ("check(f)", F, "Exercise('f', cases=[Case(1)]).mistake('m', 'M', '2', '3')", "py:5: .*pair"),
        ("check(f)", F, "raise SystemExit", "py:5: SystemExit"),
        ("check(x)", X, "Exercise('x')", r'cell 3: .*check\("x"\)'),
        ('check("x")', X, "Exercise('x', cases=[Case(1)])", "py:5: x is a variable"),
        ('check("x")', X, f"Choice('x', {OPTIONS}, right='b')", "py:5: .*`right` says b"),
        ('check("x")', X, f"Choice('x', {OPTIONS}, right='c')", "py:5: ValueError: right is a letter"),
        ('check("x")', X, f"Choice('x', {OPTIONS}, right='a', graded=False)", "py:5: an ungraded choice"),
    ],
)
def test_an_authors_error_names_its_place(tmp_path, call, solution, declaration, words):
    with pytest.raises(CourseError, match=words):
        Marker(one_exercise(tmp_path, call, solution, declaration))


def test_verify_suggests_what_a_short_exercise_lacks(tmp_path):
    solution = body("f(x)", "return x if x > 0 else 0")
    lesson = load_lesson(one_exercise(tmp_path, "check(f)", solution, "Exercise('f', cases=[Case(1)])"))
    proof = verify_exercise(lesson, "f", 200)
    told = proof.describe(verbose=False)
    assert (proof.faults, told[:4]) == ([], "weak")
    assert all(words in told for words in ("`x > 0` false", "every case is public", "hints", "a mistake"))


def test_stored_checks_of_every_kind_keep_opening():
    stored, namespace = json.loads((ROOT / "tests/stored/checks-2.json").read_bytes()), {}
    exec("\n".join(stored["answers"]), namespace)
    suite = load_suite(stored["checks.json"])
    verdicts = [judge(c, partial(invoke, namespace[name], namespace)) for name, c in suite.exercises.items()]
    assert [verdict.passed for verdict in verdicts] == [True] * 11
    assert (suite.menus["doubling"].key, suite.menus["sturdy"].key) == (["b"], [])


def test_a_lesson_without_tables_needs_no_pandas():
    script = (
        "import sys; sys.modules['pandas'] = None\n"
        "from course_utils import check\n"
        "import course_utils.authoring.verify, course_utils.grading.grader\n"
        "def softmax(z): return z\n"
        "check(softmax)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "softmax: 0 of" in done.stdout, done.stderr
