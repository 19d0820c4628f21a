"""Helpers for tests that run code in a sandbox directly."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import pytest

from course_utils.sandbox import landlock, launch
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import WARM_SHELL, Launcher, Setup
from course_utils.sandbox.messages import CellRan, RunCell

IMPORTS = "import os, resource, signal, socket, subprocess, sys, threading, time"
CAN_UNSHARE = os.geteuid() != 65534 and subprocess.run("unshare -Urmn true", shell=True).returncode == 0
needs_namespaces = pytest.mark.skipif(not CAN_UNSHARE, reason="this system allows no namespaces")
BASE = "localhost/course-base"  # made by .ci/podman
OLD_LANDLOCK = {"landlock 1": 1, "landlock 2": 2}
PODMAN = pytest.param("podman", marks=pytest.mark.slow)


def need_podman():
    if not shutil.which("podman") or subprocess.run(["podman", "image", "exists", BASE]).returncode:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("this needs what .ci/podman sets up")


@contextmanager
def confined_by(backend):
    """In this process, launchers are made as on a machine that has only `backend`, and no namespaces."""
    with pytest.MonkeyPatch.context() as patch:
        if backend == "podman":
            need_podman()
            patch.setenv("COURSE_SANDBOX", backend)
        elif backend != "newest":
            patch.setattr(launch, "Forking", partial(launch.Forking, may_unshare=False))
            patch.setattr(landlock, "version", lambda: {**OLD_LANDLOCK, "bare": 3}[backend])
        yield


def launcher_on(backend, limits, *imports, **settings):
    with confined_by(backend):
        return warm_launcher(replace(limits, base_image=BASE), *imports, **settings)


def warm_launcher(limits, *imports, **settings):
    return Launcher(Setup(limits, imports=(WARM_SHELL, *imports), **settings))


def bare_launcher(limits, *imports):
    """As on Linux 6.2 with namespaces forbidden, where only Landlock and seccomp confine."""
    return launcher_on("bare", limits, *imports)


def outputs_of(box, source, seconds=60, is_given=False):
    with box.timed(seconds):
        return box.ask(RunCell(source, 10**6, is_given), CellRan).outputs


def execute(box, source, **names):
    """The error that the code raised, or else what it printed."""
    outputs_of(box, f"{IMPORTS}\nglobals().update({names!r})")
    return "".join(o.get("text") or o.get("traceback", [""])[-1] for o in outputs_of(box, source))


def attempt(launcher, source, **names):
    with Box(launcher, {}) as box:
        return execute(box, source, **names)
