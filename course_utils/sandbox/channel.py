"""Messages between the grader and a student's process: JSON objects, one a line, of bounded size."""

import json
from typing import IO, Any

MAX_MESSAGE, MAX_VALUES = 16 * 2**20, 300_000
OUT_OF_MEMORY = 12  # the exit status of a process that has run out
READY = b"ready"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().decode


class Broken(Exception):
    """The other side has gone, or sent something that is not a message."""


class Channel:
    def __init__(self, reader: IO[bytes], writer: IO[bytes]):
        self.reader, self.writer = reader, writer

    def send(self, message: dict[str, Any]) -> None:
        line = _encode(message).encode() + b"\n"
        try:
            self.writer.write(line)
            self.writer.flush()
        except OSError as error:
            raise Broken from error

    def receive(self, trusted: bool = True) -> dict[str, Any]:
        try:
            line = self.reader.readline(-1 if trusted else MAX_MESSAGE)
            if not trusted and (len(line) == MAX_MESSAGE or sum(map(line.count, b",[{")) > MAX_VALUES):
                raise Broken(
                    f"its result is past the limit of {MAX_MESSAGE >> 20} MB or {MAX_VALUES:,} values"
                )
            message = _decode(line.decode())
        except (OSError, ValueError, RecursionError) as error:
            raise Broken from error
        if not isinstance(message, dict):
            raise Broken
        return message
