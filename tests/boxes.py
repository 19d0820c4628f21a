"""Helpers for tests that run code in a sandbox directly."""

import os
import subprocess
from functools import partial

import pytest

from course_utils.sandbox import landlock, launch
from course_utils.sandbox.box import Box
from course_utils.sandbox.launch import WARM_SHELL, Launcher, Setup
from course_utils.sandbox.messages import CellRan, RunCell

IMPORTS = "import os, resource, signal, socket, subprocess, sys, threading, time"
CAN_UNSHARE = os.geteuid() != 65534 and subprocess.run("unshare -Urmn true", shell=True).returncode == 0
needs_namespaces = pytest.mark.skipif(not CAN_UNSHARE, reason="this system allows no namespaces")


def warm_launcher(limits, *imports, **settings):
    return Launcher(Setup(limits, imports=(WARM_SHELL, *imports), **settings))


def bare_launcher(limits, *imports):
    """As on Linux 6.2 with namespaces forbidden, where only Landlock and seccomp confine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch, "Forking", partial(launch.Forking, may_unshare=False))
        patch.setattr(landlock, "version", lambda: 3)
        return warm_launcher(limits, *imports)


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
