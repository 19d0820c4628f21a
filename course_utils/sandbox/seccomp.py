"""The system calls that a student's process may make. Any other fails."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from mmap import MAP_ANONYMOUS, MAP_SHARED

import pyseccomp
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NOTIFY, Arg

from course_utils.sandbox.landlock import COVERS_TRUNCATION, SCOPES_SIGNALS
from course_utils.sandbox.libc import call

# Those that take a path are further restricted by Landlock.
_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range
    creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 getcwd chdir fchdir readlink readlinkat rename renameat renameat2 rmdir unlink
    unlinkat link linkat symlink symlinkat ftruncate fsync fdatasync flock fadvise64 sendfile
    copy_file_range umask dup dup2 dup3 pipe pipe2 poll ppoll select pselect6 eventfd eventfd2
    epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    recvfrom recvmsg sendto shutdown getsockname getpeername getsockopt
    brk munmap mremap mprotect madvise msync mincore membarrier mbind get_mempolicy
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    pause alarm getitimer setitimer restart_syscall nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    getpriority getpgid getsid execve wait4 waitid exit exit_group
"""
_SIGNALS = "kill tkill tgkill"
_NETWORK = "connect bind listen accept accept4"
_ASKED = "fork vfork mkdir mkdirat setsid setpgid ptrace setpriority"  # for the grader's leave
# Landlock does not cover these, so they do nothing. They report success, or copying a file would fail.
_IGNORED = "chmod fchmod fchmodat utime utimes utimensat"
_FCNTL = [
    "F_DUPFD",
    "F_DUPFD_CLOEXEC",
    "F_GETFD",
    "F_SETFD",
    "F_GETFL",
    "F_SETFL",
    "F_GETLK",
    "F_SETLK",
    "F_SETLKW",
]
_IOCTL = ["TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX"]
_NAMESPACES_OR_PARENT = 0x7E020000 | 0x8000  # clone's flags
_SHARED_MEMORY = MAP_SHARED | MAP_ANONYMOUS
_PROTOCOLS = (0, socket.IPPROTO_TCP, socket.IPPROTO_UDP)
_OPTIONS = {
    socket.SOL_SOCKET: "SO_REUSEADDR SO_REUSEPORT SO_KEEPALIVE SO_LINGER SO_RCVTIMEO SO_SNDTIMEO",
    socket.IPPROTO_TCP: "TCP_NODELAY TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT",
    socket.IPPROTO_IPV6: "IPV6_V6ONLY",
}
_SECCOMP = pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, "seccomp")
_SET_MODE_FILTER, _NEW_LISTENER, _CONTINUE = 1, 8, 1
_AS_A_TREE = 2  # Linux tries a new filter on every system call's number, which is slow if it is a list
_RECEIVE, _SEND = 0xC0502100, 0xC0182101  # SECCOMP_IOCTL_NOTIF_*


def compile_filter(landlock: int, has_loopback: bool, handover: int) -> bytes:
    """The filter as BPF. With `has_loopback`, the network is the process's own, and leads nowhere.

    Only the descriptor `handover` can pass others on: a file in transit would escape the disk limit.
    """
    rules = pyseccomp.SyscallFilter(ERRNO(errno.ENOSYS))
    rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, _AS_A_TREE)
    for action, names in (
        (ALLOW, _ALLOWED),
        (ALLOW if landlock >= SCOPES_SIGNALS else NOTIFY, _SIGNALS),
        (ERRNO(errno.EPERM) if 0 < landlock < COVERS_TRUNCATION else ALLOW, "truncate"),
        (ALLOW if has_loopback else ERRNO(errno.EPERM), _NETWORK),
        (ERRNO(errno.ENOTSUP), "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr"),
        (ERRNO(0), _IGNORED),
        (NOTIFY, _ASKED),
    ):
        for name in names.split():
            if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
                rules.add_rule(action, name)
    rules.add_rule(NOTIFY, "clone", Arg(0, MASKED_EQ, _NAMESPACES_OR_PARENT, 0))
    for flags in (0, MAP_SHARED, MAP_ANONYMOUS, _SHARED_MEMORY):
        action = NOTIFY if flags == _SHARED_MEMORY else ALLOW
        rules.add_rule(action, "mmap", Arg(3, MASKED_EQ, _SHARED_MEMORY, flags))
    _add_opening(rules)
    _add_sockets(rules, has_loopback)
    # A datagram socket, even one of a pair, could be aimed at any listener.
    rules.add_rule(
        ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    )
    rules.add_rule(ALLOW, "sendmsg", Arg(0, EQ, handover))
    for name in ("prlimit64", "sched_setaffinity"):
        rules.add_rule(ALLOW, name, Arg(0, EQ, 0))
    for name in _FCNTL:
        rules.add_rule(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, name)))
    for name in _IOCTL:
        rules.add_rule(ALLOW, "ioctl", Arg(1, EQ, getattr(termios, name)))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _add_opening(rules: pyseccomp.SyscallFilter) -> None:
    """Linux truncates even a file that is not opened for writing, and an old Landlock does not notice."""
    for name, flags in (("open", 1), ("openat", 2)):
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) >= 0:
            for mode, truncates in product(range(os.O_ACCMODE + 1), (0, os.O_TRUNC)):
                action = ERRNO(errno.EACCES) if truncates and mode not in (os.O_WRONLY, os.O_RDWR) else ALLOW
                rules.add_rule(
                    action, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, mode | truncates)
                )


def _add_sockets(rules: pyseccomp.SyscallFilter, has_loopback: bool) -> None:
    """Plain TCP and UDP at most. A Unix socket could reach the machine's own, whatever its network."""
    rules.add_rule(ERRNO(errno.EPERM), "socket", Arg(0, EQ, socket.AF_UNIX))
    for family in (socket.AF_INET, socket.AF_INET6):
        for kind, protocol in product((socket.SOCK_STREAM, socket.SOCK_DGRAM), _PROTOCOLS):
            wanted = Arg(0, EQ, family), Arg(1, MASKED_EQ, 0xF, kind), Arg(2, EQ, protocol)
            rules.add_rule(ALLOW if has_loopback else ERRNO(errno.EPERM), "socket", *wanted)
    for level, names in _OPTIONS.items():
        for name in names.split():
            rules.add_rule(ALLOW, "setsockopt", Arg(1, EQ, level), Arg(2, EQ, getattr(socket, name)))


def install(program: bytes) -> int:
    """Filter this process from now on. Returns the descriptor on which the grader is asked for leave."""
    header = struct.pack("HP", len(program) // 8, ctypes.cast(program, ctypes.c_void_p).value)  # type: ignore[arg-type]
    return call("syscall", _SECCOMP, _SET_MODE_FILTER, _NEW_LISTENER, header)


def answer(listener: int, refusal: Callable[[str, tuple[int, ...]], int]) -> None:
    """Answer the call that is waiting on `listener`. `refusal` gives its error, or 0 to let it go ahead."""
    with suppress(OSError):  # the caller has died meanwhile
        request = bytearray(80)
        fcntl.ioctl(listener, _RECEIVE, request)
        identity, _, _, number, _, _, *args = struct.unpack("QIIiIQ6Q", request)
        error = refusal(pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, number).decode(), tuple(args))
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", identity, 0, -error, 0 if error else _CONTINUE))
