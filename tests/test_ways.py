"""What works under stock nbgrader works confined, or the box says why not."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import uuid
import venv
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from boxes import attempt, bare_launcher, execute, needs_namespaces, outputs_of, warm_launcher

from course_utils.sandbox import meters
from course_utils.sandbox.box import Box, Stopped
from course_utils.sandbox.launch import Launcher, SandboxError, Setup
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Invoke, Load, Loaded, Reply
from course_utils.sandbox.usage import Cause

LIMITS = Limits(memory_mb=300, disk_mb=20)
SQUARE = "def square(x): return x * x\n"
# Each is a notebook's cells, none of which may fail.
WAYS = {
    "pool": [SQUARE, "from multiprocessing import Pool\nwith Pool() as p: assert p.map(square, [2]) == [4]"],
    "pool of 12": [
        SQUARE + "import multiprocessing as m\nwith m.Pool(12) as p: p.map(time.sleep, [0.2] * 12)"
    ],
    "thread pool": [
        "from multiprocessing.pool import ThreadPool\nassert ThreadPool(20).map(abs, [-1]) == [1]"
    ],
    "executor": [
        SQUARE + "from concurrent.futures import ProcessPoolExecutor as E",
        "with E(2) as pool: assert list(pool.map(square, [3])) == [9]",
    ],
    "shared value": [
        "import multiprocessing as m\nv = m.Value('i', 1)\ndef add():\n    with v.get_lock(): v.value += 1",
        "ps = [m.Process(target=add) for _ in range(3)]\nfor p in ps: p.start()\nfor p in ps: p.join()",
        "assert v.value == 4",
    ],
    "joblib": [
        SQUARE + "from joblib import Parallel, delayed",
        "assert Parallel(n_jobs=-1)(delayed(square)(x) for x in [1, 2]) == [1, 4]",
        "assert Parallel(n_jobs=2)(delayed(square)(x) for x in range(9))[-1] == 64",
        "assert os.getpid() not in Parallel(n_jobs=2)(delayed(os.getpid)() for _ in 'ab')",
    ],
    "settings": [
        "import decimal, numpy as np\ndecimal.getcontext().prec = 50",
        "np.set_printoptions(precision=2)\nnp.seterr(under='raise')",
        "assert (len(str(decimal.Decimal(1) / 3)), str(np.array([1 / 3]))) == (52, '[0.33]')",
        "assert np.geterr()['under'] == 'raise'",
    ],
    "redirected output": [
        "import io, sys\nusual, sys.stdout = sys.stdout, io.StringIO()",
        "print('kept')",
        "kept, sys.stdout = sys.stdout, usual\nassert kept.getvalue() == 'kept\\n'",
    ],
    "a module in another folder": [
        "os.mkdir('sub'); os.chdir('sub'); open('mine.py', 'w').write('x = 3')",
        "open('colorsys.py', 'w').close()\nimport colorsys, mine\nassert mine.x and colorsys.rgb_to_hls",
    ],
    "an error that a widget keeps": [
        "import ipywidgets as w\nw.interact(lambda x: 1 / x, x=0)\nwith w.Output(): 1 / 0"
    ],
    "a forgotten breakpoint": ["breakpoint()"],
    "numba's cache": ["import numba\n@numba.njit(cache=True)\ndef f(x): return x\nassert f(1)"],
    "a kernel's arguments": ["import sys\nassert '-f' in sys.argv"],
    "history": ["6 * 7", "assert (_, _i, In[-2], Out[len(In) - 2]) == (42, '6 * 7', '6 * 7', 42)"],
    "exit code": [
        "!touch a; ls -l a 2>said",
        "assert not open('said').read()",
        "!exit 3",
        "assert _exit_code == 3",
    ],
    "kernel": ["assert get_ipython().kernel and type(get_ipython()).__name__ == 'ZMQInteractiveShell'"],
    "tqdm": ["from tqdm.auto import tqdm\nassert sum(tqdm(range(4))) == 6"],
    "await": [
        "import asyncio\ntask = asyncio.create_task(asyncio.sleep(0.01, 5))",
        "assert await task == 5",
    ],
    "display": ["display(1, display_id=True).update(2)", "from IPython.display import *\nclear_output()"],
    "magics": [
        "%%writefile helper.py\nX = 1",
        "%load_ext autoreload\n%autoreload 2\nimport helper\n%run helper.py\n%time y = X\n%env A=b",
        "%timeit -n1 -r1 y\nnames = !ls\nassert names == ['helper.py']\n%mkdir d\n%cd d\n%cd ..\n%who",
        "%%capture said\nprint(y)",
        "%%bash --out text\necho $A",
        "assert (said.stdout, text) == ('1\\n', 'b\\n')",
        "len?",
        "%store y\ndel y\n%store -r\nassert y == 1\nsubprocess.run(['true'], stdout=sys.stdout)",
    ],
    "user": ["import getpass\nassert getpass.getuser()"],
    "its own memory": ["import psutil\nassert psutil.Process().memory_info().rss"],
    "untouched memory": ["import numpy as np\nz = np.zeros((20000, 20000)); z[::20, 5] = 1\ntime.sleep(0.1)"],
    "stopping a program": ["p = subprocess.Popen(['sleep', '9']); p.kill(); assert p.wait() == -9"],
}
WAYS_WITH_NAMESPACES = {
    "a fixed path": ["open('/tmp/out.txt', 'w').write('a')", "assert open('/tmp/out.txt').read() == 'a'"],
    "a server": [
        "import http.server as h, urllib.request as u\nopen('a.txt', 'w').write('text')\n"
        "class Quiet(h.SimpleHTTPRequestHandler): log_message = print\n"
        "server = h.HTTPServer(('localhost', 0), Quiet)\n"
        "threading.Thread(target=server.serve_forever, daemon=True).start()",
        "assert u.urlopen(f'http://localhost:{server.server_port}/a.txt').read() == b'text'",
    ],
    "shared memory": [
        "from multiprocessing.shared_memory import SharedMemory as S\ns = S(create=True, size=9); s.unlink()"
    ],
}


@pytest.fixture(scope="module")
def launchers():
    with closing(warm_launcher(LIMITS)) as full, closing(bare_launcher(LIMITS)) as bare:
        yield SimpleNamespace(full=full, bare=bare)


def faults(launcher, cells):
    """The errors, the writing to stderr that would fail a test cell, and the causes."""
    with Box(launcher, {}) as box:
        execute(box, "")
        outputs = [output for cell in cells for output in outputs_of(box, cell, is_given=True)]
        failing = [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
        return failing + box.take_causes()


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        ("class B:\n    def __repr__(self): return 3\nB()", "TypeError"),
        ("import matplotlib.pyplot as plt\nplt.title(r'$\\nothing$')\nplt.show()", "ValueError"),
    ],
)
def test_what_cannot_be_shown_is_an_error(launchers, cell, error):
    (fault,) = faults(launchers.full, [cell, f"import sys\nassert isinstance(sys.last_value, {error})"])
    assert fault["ename"] == error


def test_code_can_interrupt_itself_though_the_grader_ignores_interrupts():
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        launcher = warm_launcher(LIMITS)
    finally:
        signal.signal(signal.SIGINT, usual)
    with closing(launcher):
        assert "KeyboardInterrupt" in attempt(
            launcher, "import _thread\n_thread.interrupt_main()\ntime.sleep(1)"
        )


@pytest.mark.parametrize("name", WAYS)
def test_it_works(launchers, name):
    assert faults(launchers.full, WAYS[name]) == []


@pytest.mark.parametrize("name", ["pool", "executor", "shared value", "joblib", "stopping a program"])
def test_it_works_without_namespaces(launchers, name):
    assert faults(launchers.bare, WAYS[name]) == []


@needs_namespaces
@pytest.mark.parametrize("name", WAYS_WITH_NAMESPACES)
def test_it_works_with_namespaces_and_has_a_cause_without(launchers, name):
    assert faults(launchers.full, WAYS_WITH_NAMESPACES[name]) == []
    assert any(isinstance(fault, Cause) for fault in faults(launchers.bare, WAYS_WITH_NAMESPACES[name]))


@needs_namespaces
def test_a_manager_works(launchers):
    source = "import multiprocessing as m\nwith m.Manager() as manager: print(manager.list([1])[0])"
    assert attempt(launchers.full, source) == "1\n"


def test_a_closing_semicolon_hides_the_result(launchers):
    with Box(launchers.full, {}) as box:
        assert [len(outputs_of(box, source)) for source in ("1", "1;")] == [1, 0]


@needs_namespaces
def test_no_run_reaches_anothers_temporary_files_or_server(launchers):
    paths = [f"{folder}/{uuid.uuid4()}" for folder in ("/tmp", "/dev/shm")]
    leave = "for p in paths: open(p, 'w').close()\ns = socket.create_server(('127.0.0.1', 0))\n"
    look = (
        "print([p for p in paths if os.path.exists(p)], socket.socket().connect_ex(('127.0.0.1', port)) == 0)"
    )
    with Box(launchers.full, {}) as first:
        port = int(execute(first, leave + "print(s.getsockname()[1])", paths=paths))
        assert execute(first, look, port=port) == f"{paths} True\n"
        assert attempt(launchers.full, look, paths=paths, port=port) == "[] False\n"
        assert not any(map(os.path.exists, paths))
        first.reset()
        assert execute(first, look, paths=paths, port=port) == "[] False\n"


@pytest.mark.parametrize(
    "body",
    [
        "display(x, display_id=True).update(x)\n    return x * x",
        "from IPython.display import display as d\n    d(x, display_id=True).update(x)\n    return x * x",
        "from multiprocessing import Pool\n    with Pool(2) as p: return p.map(square, [x])[0]",
        "return get_ipython().run_line_magic('time', 'square(three)')",
    ],
)
def test_it_works_in_a_lessons_answer(launchers, body):
    texts = ["import asyncio", "three = await asyncio.sleep(0, 3)", SQUARE, f"def f(x):\n    {body}"]
    with Box(launchers.full, {}) as box:
        assert box.ask(Load("f", "f", [(1, text) for text in texts], {}, False), Loaded).errors == []
        assert box.ask(Invoke("f", [{"args": [3], "kwargs": {}, "given": {}}]), Reply).reply.get("value") == 9


def test_an_answer_that_only_mentions_a_kernels_names_does_not_pay_for_one():
    text = "def f():\n    'In short: display nothing.'\n    return 'IPython' in __import__('sys').modules"
    with closing(Launcher(Setup(LIMITS))) as launcher, Box(launcher, {}) as box:
        box.ask(Load("f", "f", [(1, text)], {}, False), Loaded)
        assert box.ask(Invoke("f", [{"args": [], "kwargs": {}, "given": {}}]), Reply).reply["value"] is False


@pytest.fixture
def course(tmp_path):
    for name in ("data/x.csv", "source/key.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("text")
    return SimpleNamespace(root=tmp_path, place=tmp_path / "autograded/s001/hw")


@pytest.mark.parametrize("mode", ["full", "bare"])
def test_shared_data_is_read_by_its_relative_path_and_cannot_be_changed(launchers, course, mode):
    limits, table = Limits(readable=(str(course.root / "data"),)), course.root / "data/x.csv"
    with Box(getattr(launchers, mode), {"hw.ipynb": b"{}"}, place=course.place, limits=limits) as box:
        source = "print(open('../../../data/x.csv').read(), os.getcwd().split('/')[-2:], os.listdir())"
        assert execute(box, source) == "text ['s001', 'hw'] ['hw.ipynb']\n"
        assert (box.take_causes(), box.usage().paths) == ([], (str(table),))
        assert "Error" in execute(box, "open('../../../data/x.csv', 'w')")
        assert box.take_causes() == [Cause("system", f"writing {table}")]
        assert "Error" in execute(box, "open('../../../source/key.txt')")
    assert table.read_text() == "text"


@pytest.mark.parametrize("mode", ["full", "bare"])
@pytest.mark.parametrize(
    "source",
    [
        "try: open('../../../data/x.csv')\nexcept OSError: pass",
        "open(path)",
        "os.path.exists('../../../data/x.csv')",
        "!cat ../../../data/x.csv",
        "from multiprocessing import Pool\nPool(1).map(os.path.getsize, ['../../../data/x.csv'])",
    ],
)
def test_a_denied_file_is_named(launchers, course, source, mode):
    path = str(course.root / "data/x.csv")
    with Box(getattr(launchers, mode), {}, place=course.place) as box:
        for _ in range(2):
            execute(box, source, path=path)
            assert box.take_causes() == [Cause("file", path)]
        assert box.usage().paths == (path,)


@pytest.mark.parametrize(
    "source",
    [
        "open('../../../data/absent.csv')",
        "open('absent')",
        "1 / 0",
        "import google.colab",
        "import os.absent",
        "from os import absent",
        "from . import absent",
    ],
)
def test_the_students_own_mistake_has_no_cause(launchers, course, source):
    with Box(launchers.full, {}, place=course.place) as box:
        assert "Error" in execute(box, source)
        assert box.take_causes() == []


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("try: import an_absent_package\nexcept ImportError: pass", "package"),
        ("socket.create_connection(('127.0.0.1', port))", "network"),
        ("for _ in range(70): threading.Thread(target=time.sleep, args=[9]).start()", "processes"),
        ("len(b'x' * 400 * 2**20)", "memory"),
        ("import numpy; numpy.zeros(10**11)", "memory"),
        ("open('big', 'wb').truncate(50 * 2**20)", "disk"),
        ("os.makedirs('d/' * 300)", "disk"),
        pytest.param(
            "for n in 'abc': open(f'/tmp/{n}', 'wb').write(bytes(10**7))\ntime.sleep(9)",
            "disk",
            marks=needs_namespaces,
        ),
        ("subprocess.run(['true'], start_new_session=True)", "system"),
    ],
)
def test_what_stock_would_allow_has_a_cause(launchers, source, kind):
    with socket.create_server(("127.0.0.1", 0)) as server, Box(launchers.full, {}) as box:
        try:
            execute(box, source, port=server.getsockname()[1])
        except Stopped as stop:
            assert stop.cause.kind == kind
        assert {cause.kind for cause in box.take_causes()} == {kind}


@pytest.mark.parametrize(
    ("error", "detail"),
    [
        ("ImportError('No usable engine.\\n - `Import an_engine` failed.')", "an_engine"),
        ("ValueError('Export needs an_engine, which can be installed with pip')", "an_engine"),
        ("ImportError('No Qt binding')", "ImportError: No Qt binding"),
    ],
)
def test_a_package_that_a_library_lacks_is_a_cause(launchers, error, detail):
    library = f"try: import an_engine\nexcept ImportError: raise {error}"
    with Box(launchers.full, {}) as box:
        execute(box, f"exec(compile({library!r}, 'library.py', 'exec'))")
        assert box.take_causes() == [Cause("package", detail)]


@pytest.mark.parametrize(
    "source", ["%matplotlib absent", "%absent 1", "subprocess.run(['an-absent-program'])"]
)
def test_a_backend_magic_or_program_that_the_grader_lacks_is_a_cause(launchers, source):
    with Box(launchers.full, {}) as box:
        execute(box, source)
        assert [cause.kind for cause in box.take_causes()] == ["package"]


def test_an_overrun_has_no_cause_unless_it_was_waiting_for_a_core(launchers, monkeypatch):
    source = "t = threading.Thread(target=exec, args=['while True: pass']); t.start(); t.join()"
    with Box(launchers.full, {}) as box:
        execute(box, "")
        with pytest.raises(Stopped, match="time limit") as stop:
            outputs_of(box, "time.sleep(99)", seconds=0.3)
        assert stop.value.cause is None
        execute(box, "")
        monkeypatch.setattr(meters, "cpu_seconds", lambda _family: 0)  # as if it never got a core
        with pytest.raises(Stopped) as stop:
            outputs_of(box, source, seconds=0.15)
        assert stop.value.cause == Cause("clock")


def test_a_full_disk_is_the_graders_failure(launchers, monkeypatch):
    with Box(launchers.full, {}) as box:
        execute(box, "")
        monkeypatch.setattr(shutil, "disk_usage", lambda _path: SimpleNamespace(free=0))
        with pytest.raises(SandboxError, match="is full"):
            outputs_of(box, "pass")


def test_what_a_run_used(launchers):
    source = (
        "import mailbox, wave\nkept = b'x' * 100 * 2**20\nopen('f', 'wb').write(bytes(2**21))\n!sleep 0.3"
    )
    with Box(launchers.full, {"given": bytes(2**22)}) as box:
        execute(box, source)
        usage = box.usage()
    assert {"mailbox", "wave"} <= set(usage.modules)
    assert (round(usage.disk_mb), usage.processes >= 2, 100 < usage.memory_mb < 300) == (2, True, True)
    assert usage.seconds >= usage.longest_seconds > 0


@pytest.mark.slow
def test_an_import_that_is_unsafe_to_fork_after_is_not_warmed():
    unsafe = [
        "import wave, threading; threading.Timer(99, print).start()",
        "import mailbox, mmap; mailbox.shared = mmap.mmap(-1, 1)",
    ]
    with closing(warm_launcher(LIMITS, "import this")) as launcher:
        launcher.warm([*unsafe, "import absent", "import netrc"])
        source = "print([name for name in ('this', 'wave', 'mailbox', 'netrc') if name in sys.modules])"
        assert attempt(launcher, source) == "['this', 'netrc']\n"


@pytest.mark.slow
def test_another_environments_python(tmp_path):
    """It has a kernel and a package of its own, and none of course_utils, msgspec and NumPy."""
    venv.create(tmp_path, symlinks=True)
    python, ours = str(tmp_path / "bin/python"), Path(sysconfig.get_path("purelib"))
    with pytest.raises(SandboxError, match="lacks ipykernel"):
        warm_launcher(LIMITS, python=python)
    with pytest.raises(SandboxError, match="not a Python"):
        warm_launcher(LIMITS, python=shutil.which("true"))
    theirs = tmp_path / ours.relative_to(sys.prefix)
    (theirs / "only_there.py").write_text("")
    kernel = "import ipykernel.zmqshell, comm, sys; print(*{name.split('.')[0] for name in sys.modules})"
    for name in subprocess.check_output([sys.executable, "-c", kernel], text=True).split():
        for path in (*ours.glob(name), *ours.glob(f"{name}.py"), *ours.glob(f"*{name}.libs")):
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, theirs / path.name)
    with closing(warm_launcher(LIMITS, python=python, env=(("TERM_NAME", "autumn"),))) as launcher:
        source = "import only_there; print(sys.prefix, os.environ['TERM_NAME'])"
        assert attempt(launcher, source) == f"{tmp_path} autumn\n"
        assert "ModuleNotFoundError" in attempt(launcher, "import numpy")
        assert "Error" in attempt(launcher, "open(path)", path=__file__)
