"""In a container, where Landlock is not counted on, each submission is a user who owns only its folder."""

import os
from itertools import count

from course_utils.files import walk
from course_utils.sandbox.libc import call

_FIRST = 60001  # above people's accounts, and within the 65,536 that a rootless engine maps
_SET_DUMPABLE = 4


def become_owner(scratch: str) -> None:
    """A folder that is still root's is first given to a user who has none."""
    if (user := os.stat(scratch).st_uid) == 0:
        taken = {os.lstat(entry).st_uid for entry in os.scandir(os.path.dirname(scratch))}
        user = next(one for one in count(_FIRST) if one not in taken)
        for path in (*(entry.path for _, entry in walk(scratch)), scratch):
            os.lchown(path, user, user)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)  # or its own /proc/self would be closed to it
