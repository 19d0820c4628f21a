"""DataFrames and Series as plain data, a column at a time. Imported only once there is one."""

from typing import Any

import numpy as np
import pandas as pd

from course_utils.judge.wire import MAX_ITEMS, MAX_KEYS, decode, encode

_TEXT = {"object": object, "string": "string", "str": pd.Series(["a"]).dtype}  # pandas 2 has no `str`
_MASKED = {"b": pd.arrays.BooleanArray, "f": pd.arrays.FloatingArray} | dict.fromkeys(
    "iu", pd.arrays.IntegerArray
)
_APART = "\0"


def encode_pandas(value: Any) -> Any:
    """None if `value` is a thing of pandas that is sent as any other would be."""
    if isinstance(value, pd.DataFrame | pd.Series):
        if len(value) > MAX_ITEMS or (value.ndim == 2 and value.shape[1] > MAX_KEYS):
            return {"opaque": f"a {type(value).__name__} of shape {value.shape}"}
        if isinstance(value, pd.Series):
            return {"pandas": ["series", _index(value.index), encode(value.name), _column(value)]}
        columns = [_column(column) for _, column in value.items()]
        return {"pandas": ["frame", _index(value.index), _index(value.columns), columns]}
    if isinstance(value, pd.Period | pd.Interval):  # as in a column, its text passes for it
        return str(value)
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return {"pandas": ["scalar", _column(pd.Series([value]))]}
    if value is pd.NA or value is pd.NaT:
        return float("nan")
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray) and value.dtype.kind not in "biuf":
        return encode(list(value))
    return None


def decode_pandas(body: list[Any]) -> Any:
    match body:
        case ["series", index, name, column]:
            return _series(column).set_axis(_read_index(index)).rename(decode(name))
        case ["frame", index, names, columns] if len(columns) <= MAX_KEYS:
            labels, read = _read_index(index), dict(enumerate(map(_series, columns)))
            if any(len(column) != len(labels) for column in read.values()):
                raise ValueError("columns of unequal length")
            frame = pd.DataFrame(read, index=pd.RangeIndex(len(labels)))
            frame.index, frame.columns = labels, _read_index(names)
            return frame
        case ["scalar", column]:
            return _series(column).iloc[0]
    raise ValueError("not a table")


def _index(index: pd.Index) -> list[Any]:
    if isinstance(index, pd.RangeIndex):
        return ["range", encode(index.name), index.start, index.stop, index.step]
    levels = [_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return ["levels", encode(list(index.names)), levels]


def _read_index(plain: list[Any]) -> pd.Index:
    match plain:
        case ["range", name, start, stop, step] if len(range(start, stop, step)) <= MAX_ITEMS:
            return pd.RangeIndex(start, stop, step, name=decode(name))
        case ["levels", [name], [level]]:
            labels = _series(level)
            return pd.Index(labels, dtype=labels.dtype, tupleize_cols=False).set_names([decode(name)])
        case ["levels", names, levels]:
            return pd.MultiIndex.from_arrays(list(map(_series, levels)), names=decode(names))
    raise ValueError("not an index")


def _column(column: pd.Series | pd.Index) -> list[Any]:
    dtype, array = column.dtype, column.array
    if isinstance(dtype, pd.CategoricalDtype):
        return ["category", encode(array.codes), _column(dtype.categories), bool(dtype.ordered)]
    if isinstance(dtype, pd.PeriodDtype):
        return ["period", encode(array.asi8), dtype.name]
    if isinstance(dtype, pd.IntervalDtype):
        return ["interval", _column(array.left), _column(array.right), array.closed]
    if hasattr(array, "asi8"):
        zone = str(array.tz) if getattr(array, "tz", None) else None
        return ["time", encode(array.asi8), f"{dtype.kind}8[{array.unit}]", zone]
    if dtype.kind in "biuf" and isinstance(dtype, np.dtype):
        return ["numbers", encode(column.to_numpy())]
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return ["masked", encode(filled), encode(np.asarray(array.isna()))]
    values = np.asarray(array, dtype=object)
    if pd.api.types.infer_dtype(column, skipna=True) == "string":
        codes, words = pd.factorize(values)
        text = _APART.join(words.tolist())
        if text.count(_APART) == max(len(words) - 1, 0):
            return ["text", encode(codes.astype(np.int32)), text, dtype.name]
    return ["objects", encode(values.tolist()), dtype.name]


def _series(plain: list[Any]) -> pd.Series:
    """Types are built from parts that we name, since pandas would also take one from a file's path."""
    match plain:
        case ["numbers", values]:
            return pd.Series(_array(values), copy=False)
        case ["masked", values, missing]:
            filled = _array(values)
            return pd.Series(_MASKED[filled.dtype.kind](filled, _array(missing)))
        case ["text", codes, text, name] if text.count(_APART) <= MAX_ITEMS:
            words = np.array([*text.split(_APART), np.nan], dtype=object)  # the code -1 means missing
            return pd.Series(words[_array(codes)], dtype=_TEXT.get(name, object))
        case ["category", codes, categories, ordered]:
            return pd.Series(pd.Categorical.from_codes(_array(codes), _series(categories), bool(ordered)))
        case ["time", ticks, dtype, zone] if np.dtype(dtype).kind in "mM":
            times = pd.Series(_array(ticks).view(dtype))
            return _in_zone(times.dt.tz_localize("UTC"), zone) if zone else times
        case ["period", ticks, name]:
            return pd.Series(pd.arrays.PeriodArray(_array(ticks), dtype=pd.PeriodDtype(name)))
        case ["interval", left, right, closed]:
            return pd.Series(pd.arrays.IntervalArray.from_arrays(_series(left), _series(right), closed))
        case ["objects", list(values), name]:
            return pd.Series(np.fromiter(decode(values), object, len(values)), dtype=_TEXT.get(name, object))
    raise ValueError("not a column")


def _array(plain: Any) -> np.ndarray:
    array = decode(plain)
    if not isinstance(array, np.ndarray) or array.ndim != 1:
        raise ValueError("not a column")
    return array


def _in_zone(times: pd.Series, name: str) -> pd.Series:
    """A zone that has no known name stays UTC, which keeps each instant."""
    try:
        return times if name.startswith("dateutil") else times.dt.tz_convert(name)
    except (KeyError, ValueError):
        return times
