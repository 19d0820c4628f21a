"""The pipe: what goes in comes out, and what a student's process sends is bounded."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack

from course_utils.sandbox.channel import MAX_VALUES, Broken, Channel, pack
from course_utils.sandbox.messages import Loaded, Reply

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
PLAIN = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))
START = pack(Reply({"value": None}))[:-1]


def received(body):
    return Channel(io.BytesIO(len(body).to_bytes(4) + body), io.BytesIO()).receive(Reply, trusted=False)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(PLAIN)
def test_plain_values_come_back(value):
    message = Reply({"value": value, "long enough to be counted": bytes(70_000), "after": value})
    assert received(pack(message)) == message


def test_integers_of_any_size_and_broken_text():
    numbers = [2**63, -(2**63) - 1, 2**64, 3**80, -(7**20_000)]
    assert received(pack(Reply({"value": [numbers, "a\ud800"]}))).reply == {"value": [numbers, "a?"]}


@pytest.mark.parametrize("item", [0, 200, -200, 2**20, 2**40, 0.5, "a", "a" * 40, b"a", 2**70, [], {}])
def test_values_are_counted_exactly(monkeypatch, item):
    monkeypatch.setattr("course_utils.sandbox.channel.MAX_VALUES", 11_005)
    assert received(pack(Reply({"value": [item] * 11_000})))
    with pytest.raises(Broken, match="past the limit"):
        received(pack(Reply({"value": [item] * 11_001})))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (pack(Reply({"value": [[]] * MAX_VALUES})), "past the limit"),
        (pack(Reply({"value": bytes(2**24)})), "past the limit"),
        (pack(Reply({"value": dict.fromkeys(range(5000))})), "past the limit"),
        (START + b"\x91" * 100_000 + b"\x00", "not a result"),
        (START + b"\xdd\xff\xff\xff\xff", "not a result"),
        (START + b"\x81\x80\x00", "not a result"),
        (START + msgpack.encode(msgpack.Ext(0, b"no number")), "not a result"),
        (pack(Loaded(True, [])), "not a result"),
    ],
    ids=["values", "bytes", "keys", "nesting", "false length", "map as key", "extension", "another type"],
)
def test_it_is_refused(body, cause):
    with pytest.raises(Broken, match=cause):
        received(body)
