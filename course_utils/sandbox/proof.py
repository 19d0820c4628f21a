"""Proving confinement by trying it, in a process that starts just as a student's will."""

import os
import secrets
import socket
import tempfile
from pathlib import Path

from course_utils.sandbox.backend import SandboxError, Site
from course_utils.sandbox.channel import Broken, decode, pack
from course_utils.sandbox.limits import Limits
from course_utils.sandbox.messages import Trespass, Trespassed
from course_utils.sandbox.room import Local
from course_utils.sandbox.usage import Usage

_SECONDS = 30


def proved(backend: Local) -> Local:
    """`backend`, if it confines. Otherwise it is closed, and the error says what went wrong."""
    try:
        if faults := _faults(backend):
            raise SandboxError(f"in a trial, confined code could {', and could '.join(faults)}")
    except BaseException:
        backend.close()
        raise
    return backend


def _faults(backend: Local) -> list[str]:
    # The process may have a /tmp of its own, which would hide the bait whether or not it is confined.
    parent = "/var/tmp" if os.access("/var/tmp", os.W_OK) else None
    name = f"course-{secrets.token_hex(8)}"
    with (
        tempfile.TemporaryDirectory(prefix="course-", dir=parent) as folder,
        socket.create_server(("127.0.0.1", 0)) as network,
        socket.create_server(f"\0{name}", family=socket.AF_UNIX),
    ):
        shown, secret = (os.path.realpath(os.path.join(folder, one)) for one in ("shown", "secret"))
        for path, mode in ((shown, 0o644), (secret, 0o600)):
            Path(path).write_text("bait")
            os.chmod(path, mode)
        os.chmod(folder, 0o711)
        room = backend.open(Site({}, "/work", "/home", {shown: shown}, Limits()), Usage(), lambda _: None)
        try:
            room.begin(_SECONDS)
            room.write(pack(Trespass(shown, secret, network.getsockname()[1], name)))
            return decode(room.read(), Trespassed).faults
        except Broken:
            raise SandboxError(f"a trial of confinement failed, as {room.stop()}") from None
        finally:
            room.stop()
            room.close()
