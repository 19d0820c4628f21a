"""Values as plain data. Decoding builds only data, so it is safe on whatever a student's process sends."""

import numbers
import sys
from binascii import a2b_base64
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np

MAX_ITEMS = 1_000_000
MAX_YIELDS = 20_000
MAX_KEYS = 2000  # in a set or dict; keys chosen to collide make building one quadratic
MAX_DEPTH = 30
LONG = 14_000  # bits; Python refuses to write out an integer of more than 4,300 digits
_SCALARS = frozenset({type(None), bool, int, float, str})


@dataclass(frozen=True)
class Expr:
    """An argument that is not data: Python source, evaluated afresh beside the function for each call."""

    source: str

    def __repr__(self) -> str:
        return self.source


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that is not plain data, or is too large to send."""

    description: str

    def __repr__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Raised:
    """Stands for the result of a call that raised the exception that it should."""

    name: str


class Facts(dict[str, Any]):
    """Values under the words that name them. An answer may have more of them than are expected."""


def is_table(value: Any) -> bool:
    """Whether it is a DataFrame or a Series, found without importing pandas."""
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(value, pandas.DataFrame | pandas.Series))


class Items(list[Any]):
    """What a generator yielded: a list that `next` also works on."""

    def __next__(self) -> Any:
        if not self:
            raise StopIteration
        return self.pop(0)


def encode(value: Any, lend: Callable[[Any], int] | None = None) -> Any:
    """`value` as plain data. `lend` numbers each function in it, so that the other side can call it."""
    if type(value) in _SCALARS:
        return {"int": f"{value:x}"} if type(value) is int and value.bit_length() > LONG else value
    if type(value) in (list, tuple, dict):
        return _encode_collection(value, lend)
    if isinstance(value, np.ndarray):
        return _encode_array(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return encode(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, np.generic):
        return float(value) if isinstance(value, np.floating) else encode(value.item())
    if isinstance(value, Expr):
        return {"expr": value.source}
    if isinstance(value, Opaque):
        return {"opaque": value.description}
    if isinstance(value, Raised):
        return {"raised": value.name}
    if isinstance(value, Facts):
        return {"facts": encode(dict(value))}
    if type(value).__module__.startswith("pandas") or is_table(value):
        from course_utils.judge.frames import encode_pandas

        if (plain := encode_pandas(value)) is not None:
            return plain
    if isinstance(value, date):
        return {"datetime" if isinstance(value, datetime) else "date": value.isoformat()}
    if isinstance(value, timedelta):
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    if isinstance(value, str):
        return str(value)
    if isinstance(value, numbers.Integral):
        return encode(int(value))
    if isinstance(value, numbers.Number) and not isinstance(value, complex):
        return float(value)  # type: ignore[arg-type]
    if isinstance(value, np.random.Generator):
        return {"rng": encode(value.bit_generator.state)}
    if isinstance(value, Iterator):
        items = list(islice(value, MAX_YIELDS + 1))
        if len(items) > MAX_YIELDS:
            return {"opaque": "a generator that does not end"}
        return {"items": [encode(item, lend) for item in items]}
    if hasattr(value, "__array__") and not isinstance(value, type):
        return _encode_array(np.asarray(value))
    if isinstance(value, Collection) and not isinstance(value, bytes):
        return _encode_collection(value, lend)
    if callable(value) and lend:
        return {"function": lend(value)}
    return {"opaque": f"an object of type {type(value).__name__}"}


def _encode_array(array: np.ndarray) -> Any:
    if array.size > MAX_ITEMS:
        return {"opaque": f"an array of shape {array.shape}"}
    if array.dtype.kind in "mM":
        array = array.astype(f"{array.dtype.kind}8[us]")  # or `tolist` would give nanoseconds as integers
    if array.dtype.kind not in "biuf":
        return encode(array.tolist())
    return {"array": [array.dtype.str, list(array.shape), np.asarray(array).tobytes()]}


def _encode_collection(value: Collection[Any], lend: Callable[[Any], int] | None) -> Any:
    if len(value) > (MAX_KEYS if isinstance(value, Mapping | set | frozenset) else MAX_ITEMS):
        return {"opaque": f"a {type(value).__name__} of {len(value)} items"}
    if isinstance(value, Mapping):
        return {"dict": [[encode(key), encode(item, lend)] for key, item in value.items()]}
    items = list(value)
    types = set(map(type, items))
    if not types <= _SCALARS or (
        int in types and any(type(i) is int and i.bit_length() > LONG for i in items)
    ):
        items = [encode(item, lend) for item in items]
    if isinstance(value, set | frozenset):
        return {"set": sorted(items, key=repr)}
    return {"tuple": items} if isinstance(value, tuple) else items


def decode(plain: Any, borrow: Callable[[int], Any] | None = None, depth: int = 0) -> Any:
    """The value that `plain` encodes; raises if it encodes none. `borrow` undoes `encode`'s `lend`."""
    if not isinstance(plain, list | dict):
        return plain if type(plain) in _SCALARS else Opaque("not plain data")
    if depth > MAX_DEPTH:
        return Opaque("something nested too deeply")
    if isinstance(plain, list):
        if _SCALARS.issuperset(map(type, plain)):
            return list(plain)
        return [decode(item, borrow, depth + 1) for item in plain]
    ((tag, body),) = plain.items()
    if tag in ("set", "dict") and len(body) > MAX_KEYS:
        return Opaque(f"a {tag} of {len(body)} items")
    match tag:
        case "array":
            dtype, shape, data = body
            if np.dtype(dtype).kind not in "biuf" or max(shape, default=0) > MAX_ITEMS:
                raise ValueError("not an array of numbers")
            data = a2b_base64(data) if isinstance(data, str) else data  # as JSON holds it
            return np.frombuffer(data, dtype).reshape(shape).copy()
        case "tuple":
            return tuple(decode(body, borrow, depth))
        case "items":
            return Items(decode(body, borrow, depth))
        case "set":
            return set(decode(body, None, depth))
        case "dict":
            return dict(decode(pair, borrow, depth) for pair in body)
        case "facts":
            return Facts(decode(body, None, depth + 1))
        case "raised":
            return Raised(str(body))
        case "int":
            return int(body, 16)
        case "date" | "datetime":
            return (date if tag == "date" else datetime).fromisoformat(body)
        case "timedelta":
            return timedelta(*body)
        case "pandas":
            from course_utils.judge.frames import decode_pandas

            return decode_pandas(body)
        case "expr":
            return Expr(str(body))
        case "rng":
            generator = np.random.default_rng(0)
            generator.bit_generator.state = decode(body)
            return generator
        case "function" if borrow:
            return borrow(body)
    return Opaque(str(body)[:100])


def overwrite(old: Any, new: Any) -> None:
    """Repeat on `old` the change that a function in another process made to its copy, `new`."""
    if isinstance(old, np.ndarray | list):
        old[:] = new
    elif isinstance(old, dict | set):
        old.clear()
        old.update(new)
    elif is_table(old):
        old.__init__(new)
    elif isinstance(old, np.random.Generator):
        old.bit_generator.state = new.bit_generator.state
    elif isinstance(old, tuple):
        for part, new_part in zip(old, new, strict=True):
            overwrite(part, new_part)
