"""Messages between the grader and a student's process: plain data in MessagePack, of bounded size."""

from typing import IO, Any

import msgpack

MAX_MESSAGE, MAX_VALUES = 16 * 2**20, 300_000
OUT_OF_MEMORY = 12  # the exit status of a process that has run out
READY = b"ready"
_TOO_LARGE = f"its result is past the limit of {MAX_MESSAGE >> 20} MB or {MAX_VALUES:,} values"


class Broken(Exception):
    """The other side has gone, or sent something that is not a message."""


def _pack_long_integer(number: int) -> msgpack.ExtType:
    return msgpack.ExtType(0, b"%x" % number)


def _unpack(body: bytes, **options: Any) -> Any:
    return msgpack.unpackb(body, ext_hook=lambda _, digits: int(digits, 16), max_ext_len=3000, **options)


def _unpack_within_limits(body: bytes) -> Any:
    """One byte can stand for a list that takes sixty."""
    room = MAX_VALUES

    def count(container: Any) -> Any:
        nonlocal room
        if (room := room - len(container) - 1) < 0:
            raise Broken(_TOO_LARGE)
        return container

    return _unpack(body, list_hook=count, object_hook=count, max_array_len=min(len(body), MAX_VALUES))


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]):
        self.reader, self.writer = reader, writer
        self._pack = msgpack.Packer(default=_pack_long_integer, unicode_errors="replace").pack

    def send(self, message: dict[str, Any]) -> None:
        try:
            body = self._pack(message)
            self.writer.write(len(body).to_bytes(4) + body)
            self.writer.flush()
        except (OSError, ValueError) as error:
            raise Broken from error

    def receive(self, trusted: bool = True) -> dict[str, Any]:
        try:
            size = int.from_bytes(self.reader.read(4))
            if not trusted and size > MAX_MESSAGE:
                raise Broken(_TOO_LARGE)
            body = self.reader.read(size)
            message = _unpack(body) if trusted or size < 10_000 else _unpack_within_limits(body)
        except (OSError, ValueError, OverflowError, msgpack.UnpackException) as error:
            raise Broken from error
        if not isinstance(message, dict):
            raise Broken
        return message
