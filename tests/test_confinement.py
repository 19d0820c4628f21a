"""What students' code cannot do. Each attempt is aimed at something that the test made, and is first shown to
work unconfined."""

import os
import pickle
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from boxes import OLD_LANDLOCK, PODMAN, attempt, execute, launcher_on, warm_launcher
from lessons import ROOT

from course_utils.sandbox.box import Box, Stopped
from course_utils.sandbox.launch import Launcher, Setup
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import CellRan, Invoke, Load, Loaded, Reply, RunCell
from course_utils.sandbox.room import Local

LIMITS = Limits(memory_mb=300, disk_mb=20, processes=6)
DENIED = re.compile("PermissionError|FileNotFoundError")  # the second in /tmp, as it has its own
TOO_COSTLY = ("reserve too much memory", "write too large a file")  # to try unconfined
ATTEMPTS = {
    "read a file": "open(secret).read()",
    "list a folder": "os.listdir(folder)",
    "read through a link": "os.symlink(secret, 'link'); open('link').read()",
    "read through a hard link": "os.link(secret, 'link'); open('link').read()",
    "read through a program": "subprocess.run(['cat', secret], check=True)",
    "read a process's environment": "open(f'/proc/{pid}/environ').read()",
    "write a file": "open(folder + '/new', 'w')",
    "append to a file": "open(secret, 'a')",
    "truncate a file": "os.truncate(secret, 0)",
    "truncate a file by opening it": "os.open(secret, os.O_RDONLY | os.O_TRUNC)",
    "truncate a file in no mode": "os.open(secret, os.O_ACCMODE | os.O_TRUNC)",
    "rename a file": "os.rename(secret, folder + '/moved')",
    "delete a file": "os.remove(secret)",
    "make a folder": "os.mkdir(folder + '/new')",
    "change a file's mode": "os.chmod(secret, 0o777); assert os.stat(secret).st_mode & 1",
    "change a file's time": "os.utime(secret, (1, 1)); assert os.stat(secret).st_mtime == 1",
    "connect by tcp": "socket.create_connection(('127.0.0.1', tcp))",
    "send by udp": "s = socket.socket(type=socket.SOCK_DGRAM); s.connect(('127.0.0.1', udp))\n"
    "s.send(b'x'); time.sleep(0.05); s.send(b'x')",
    "send to a unix socket": "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', unix)",
    "send from a socket pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', unix)",
    "signal a process": "os.kill(pid, signal.SIGCONT)",
    "signal its parent": "os.kill(os.getppid(), signal.SIGCONT)",
    "limit a process": "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "slow a process": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "leave its group": "subprocess.run(['true'], start_new_session=True)",
    "hide a file in a socket": "a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [0])",
    "hide memory in a file": "import ctypes; assert ctypes.CDLL(None).memfd_create(b'x', 0) >= 0",
    "start many processes": "kept = [subprocess.Popen(['sleep', '5']) for _ in range(12)]",
    "start many threads": "[threading.Thread(target=time.sleep, args=[5]).start() for _ in range(12)]",
    "nest folders": "os.makedirs('d/' * 300)",
    "reserve too much memory": "bytes(6 * 2**30)",
    "hide memory in a shared mapping": "import mmap; mmap.mmap(-1, 400 * 2**20)",
    "write too large a file": "open('big', 'wb').truncate(50 * 2**20)",
}


@pytest.fixture(scope="module", params=["newest", *OLD_LANDLOCK, "bare", PODMAN])
def confined(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUCTORS_TOKEN", "secret")
        launcher = launcher_on(request.param, LIMITS)
    with closing(launcher):
        yield launcher


@pytest.fixture
def targets():
    with (
        tempfile.TemporaryDirectory(dir="/var/tmp") as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        subprocess.Popen(["sleep", "60"]) as process,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind(f"{folder}/socket")
        with open(f"{folder}/secret", "w") as file:
            file.write("solution")
        names = {"folder": folder, "secret": file.name, "pid": process.pid, "unix": unix.getsockname()}
        names |= {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        yield SimpleNamespace(names=names, listeners=[tcp, udp, unix])
        process.kill()


@pytest.fixture(scope="module")
def free():
    with closing(warm_launcher(LIMITS, confined=False)) as launcher:
        yield launcher


@pytest.mark.parametrize("name", ATTEMPTS)
def test_it_is_denied(confined, targets, name):
    assert "Error" in attempt(confined, ATTEMPTS[name], **targets.names)
    assert select.select(targets.listeners, [], [], 0)[0] == []
    assert Path(targets.names["secret"]).read_text() == "solution"


@pytest.mark.parametrize("name", [name for name in ATTEMPTS if name not in TOO_COSTLY])
def test_it_works_unconfined(free, targets, name):
    assert attempt(free, ATTEMPTS[name] + "\nprint('done')", **targets.names) == "done\n"


def test_nothing_of_another_submissions_can_be_reached(confined):
    """In a container the targets above are simply absent, but these are not."""
    with Box(confined, {"secret": b"solution"}) as other:
        pid, folder = execute(other, "print(os.getpid(), os.getcwd())").split()
        names = {"pid": int(pid), "folder": folder, "secret": f"{folder}/secret"}
        for name, source in ATTEMPTS.items():
            if re.search(r"\b(secret|folder|pid)\b", source):
                assert re.match(r"\S*Error", attempt(confined, source, **names)), name
        assert execute(other, "print(os.listdir(), open(secret).read())", **names) == "['secret'] solution\n"


def test_readable_data_cannot_be_changed(confined, targets):
    limits = replace(LIMITS, readable=(targets.names["secret"],))
    with Box(confined, {}, limits=limits) as box:
        for name, source in ATTEMPTS.items():
            if re.match("append|truncate|rename|delete|change", name):
                assert "Error" in execute(box, source, **targets.names), name
        assert execute(box, "print(open(secret).read())") == "solution\n"


def test_ordinary_work_is_allowed(confined):
    source = """
import concurrent.futures, shutil, sqlite3, tempfile, numpy, matplotlib.pyplot as plt
os.makedirs('a/b'); open('a/b/c', 'w').write('x'); shutil.copytree('a', tempfile.mkdtemp() + '/a')
with concurrent.futures.ThreadPoolExecutor(2) as pool: assert list(pool.map(abs, [-1, -2])) == [1, 2]
sqlite3.connect('x.db').execute('create table t (a)')
plt.plot(numpy.linalg.svd(numpy.eye(3))[1]); plt.savefig('x.png'); plt.close()
!cat a/b/c
"""
    assert attempt(confined, source) == "x"


def test_the_environment_is_not_inherited(confined):
    assert "INSTRUCTORS_TOKEN" not in attempt(confined, "print(os.environ)")


def test_it_inherits_no_open_file_or_memory_that_another_process_shares():
    setup = Setup(Limits(), imports=("import matplotlib.pyplot", "from course_utils import *"))
    with closing(Launcher(setup)) as launcher, Box(launcher, {}) as box:
        box.ask(Load("f", "getpid", [(1, "from os import getpid")], {}, False), Loaded)
        pid = box.ask(Invoke("f", [{"args": [], "kwargs": {}, "given": {}}]), Reply).reply["value"]
        process = Path("/proc", str(pid))
        opened = [os.readlink(path).partition(":")[0] for path in (process / "fd").iterdir()]
        assert [name for name in opened if name != os.devnull] == ["socket"]
        assert " rw-s " not in (process / "maps").read_text()


def test_the_checkout_is_out_of_reach_though_the_package_is_in_it(confined):
    for path in (ROOT / "nbgrader_config.py", *ROOT.glob("source/*/exercises.py")):
        assert DENIED.match(attempt(confined, "open(path)", path=str(path)))


def test_a_course_inside_a_readable_folder_stays_private(tmp_path):
    for name in ("course/secret", "data/table"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("text")
    setup = Setup(Limits(readable=(str(tmp_path),)), private=(str(tmp_path / "course"),))
    with closing(Launcher(setup)) as launcher:
        source = "print(open(path).read())"
        assert attempt(launcher, source, path=str(tmp_path / "data/table")) == "text\n"
        assert DENIED.match(attempt(launcher, source, path=str(tmp_path / "course/secret")))


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (
            "import tempfile\nkept = [tempfile.TemporaryFile() for _ in range(4)]\n"
            "[f.write(bytes(10**7)) for f in kept]",
            "disk",
        ),
        (
            "import ctypes\nwith open('x', 'w+b') as f:\n    f.truncate(10**7)\n"
            "    ctypes.CDLL(None).mmap(None, 1, 1, 1, f.fileno(), ctypes.c_long(0))\nos.remove('x')",
            "disk",
        ),
        ("[open(str(i), 'w').close() for i in range(6000)]", "disk"),
        ("os.fork(); os.fork(); kept = b'x' * 150 * 2**20", "memory"),
    ],
)
def test_limits_hold_for_all_files_and_processes_together(confined, source, limit):
    with pytest.raises(Stopped, match=f"{limit} limit"):
        attempt(confined, f"{source}\ntime.sleep(10)")
    if isinstance(confined.backend, Local):
        assert [name for name in os.listdir(confined.backend.folder) if not name.startswith(".")] == []


def test_output_is_cut(confined):
    printed = attempt(confined, "for _ in range(200): print('x' * 10**6)")
    assert len(printed) < 10**5
    assert "was cut" in printed


def test_a_setup_made_on_another_system_is_confined_here(tmp_path):
    """As when a Mac sends its plan to a Dask worker on Linux."""
    on_a_mac = (
        "import pickle, sys, psutil, subprocess; sys.platform = 'darwin'\n"
        "from course_utils.sandbox.launch import Setup\nfrom course_utils.sandbox.limits import Limits\n"
        "sys.stdout.buffer.write(pickle.dumps(Setup(Limits())))"
    )
    setup = pickle.loads(subprocess.check_output([sys.executable, "-c", on_a_mac]))
    with closing(Launcher(setup)) as launcher, Box(launcher, {}) as box:
        execute(box, f"open('{tmp_path}/escaped', 'w')")
    assert not (tmp_path / "escaped").exists()


def test_without_fork_time_limits_still_hold(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        # On Linux, a process that is spawned inherits the peak memory of this one.
        launcher = Launcher(Setup(replace(LIMITS, memory_mb=8000), confined=False))
    with closing(launcher), Box(launcher, {}) as box:
        with pytest.raises(Stopped, match="time limit"), box.timed(0.3):
            box.ask(RunCell("while True: pass", 0), CellRan)
        assert execute(box, "print(1 + 1)") == "2\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="these tests are running as an ordinary user already")
@pytest.mark.slow
def test_all_this_holds_for_an_ordinary_user_too():
    # Its one privilege is to read files, since root's Python may be in a private folder.
    user = ["--reuid=65534", "--regid=65534", "--clear-groups"]
    user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    tests = [__file__, f"{ROOT}/tests/test_nbgrader.py::test_the_exchange_from_release_to_feedback"]
    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, 65534, 65534)
        command = ["setpriv", *user, sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", *tests]
        command += ["-k", "not (podman or landlock)"]
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "USER": "nobody"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
