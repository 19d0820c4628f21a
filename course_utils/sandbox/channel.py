"""Typed messages on a pipe, in MessagePack. What a student's process sends is bounded before decoding."""

from functools import cache
from typing import IO, Any

from msgspec import DecodeError, Raw, msgpack, to_builtins

from course_utils.sandbox.messages import Message

MAX_MESSAGE, MAX_VALUES, MAX_FIELDS = 16 * 2**20, 300_000, 1000
OUT_OF_MEMORY = 12  # the exit status of a process that has run out
READY = b"ready"
NONSENSE = "it sent the grader something that is not a result"
_TOO_LARGE = f"its result is past the limit of {MAX_MESSAGE >> 20} MB or {MAX_VALUES:,} values"
# From MessagePack's specification, by a value's first byte: the fixed bytes that follow, and a length's.
_FIXED = {
    **dict(enumerate(range(32), 0xA0)),  # short strings
    **dict(enumerate([1, 1, 1, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8, 2, 3, 5, 9, 17], 0xC7)),  # numbers, extensions
    **dict(enumerate([2, 4, 2, 4], 0xDC)),  # long lists and maps
}
_LENGTH = {first + step: 2**step for first in (0xC4, 0xC7, 0xD9) for step in range(3)}
_MAPS = (0xDE, 0xDF)


class Broken(Exception):
    """The other side has gone, or sent something that is not a message."""


def pack(message: Any) -> bytes:
    try:
        return msgpack.encode(message)
    except (OverflowError, UnicodeEncodeError):
        return msgpack.encode(_packable(to_builtins(message, builtin_types=[bytes])))


def _packable(value: Any) -> Any:
    """MessagePack has no integer past 64 bits, and no half of a surrogate pair."""
    if isinstance(value, list | tuple):
        return [_packable(item) for item in value]
    if isinstance(value, dict):
        return {_packable(key): _packable(item) for key, item in value.items()}
    if isinstance(value, int) and value.bit_length() > 63:
        return msgpack.Ext(0, b"%x" % value)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, ext_hook=lambda _, digits: int(bytes(digits), 16))


def unpack(body: bytes, kind: Any = Any) -> Any:
    return _decoder(kind).decode(body)


def _check_bounds(body: bytes) -> None:
    """One byte can stand for a list that takes sixty, and keys chosen to collide make a map quadratic."""
    unpack(body, Raw)  # builds nothing, but proves that each list is as long as it claims
    if len(body) < 10_000:
        return
    at = 0
    for _ in range(MAX_VALUES):
        first, at = body[at], at + 1
        if first in _LENGTH:
            at += _LENGTH[first] + int.from_bytes(body[at : at + _LENGTH[first]])
        elif first in _MAPS and int.from_bytes(body[at : at + _FIXED[first]]) > MAX_FIELDS:
            break
        at += _FIXED.get(first, 0)
        if at == len(body):
            return
    raise Broken(_TOO_LARGE)


def encode(message: Message) -> bytes:
    try:
        return pack(message)
    except (ValueError, RecursionError) as error:
        raise Broken from error


def decode(body: bytes, kind: Any, trusted: bool = False) -> Any:
    try:
        if not trusted:
            _check_bounds(body)
        return unpack(body, kind)
    except (DecodeError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Broken(NONSENSE) from error


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]):
        self.reader, self.writer = reader, writer

    @classmethod
    def on(cls, socket: int) -> "Channel":
        """Whoever owns the socket closes it. Its own `makefile` is written in Python, and slow."""
        return cls(open(socket, "rb", closefd=False), open(socket, "wb", closefd=False))

    def send(self, message: Message) -> None:
        self.write(encode(message))

    def write(self, body: bytes) -> None:
        try:
            self.writer.write(len(body).to_bytes(4) + body)
            self.writer.flush()
        except (OSError, ValueError) as error:
            raise Broken from error

    def receive(self, kind: Any, trusted: bool = True) -> Any:
        """The next message, which must be of the type or union `kind`."""
        return decode(self.read(None if trusted else MAX_MESSAGE), kind, trusted)

    def read(self, limit: int | None) -> bytes:
        try:
            size = int.from_bytes(self.reader.read(4))
            if limit and size > limit:
                raise Broken(_TOO_LARGE)
            body = self.reader.read(size)
        except (OSError, ValueError) as error:
            raise Broken from error
        if not size or len(body) < size:
            raise Broken
        return body
