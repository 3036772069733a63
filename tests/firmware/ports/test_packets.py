"""The parsers of what a board receives, under generated input."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from enose.errors import EnoseError
from enose.ports.micropython import lookup, packets

LIMIT = packets.MAX_INCOMING_BYTES


def split(stream, size):
    splitter, found = packets.Splitter(), []
    for at in range(0, len(stream), size):
        found += splitter.feed(memoryview(stream)[at : at + size])
        assert len(splitter.held) < LIMIT + 5
    return found


@given(st.lists(st.sampled_from([0, 1, 127, 128, 255, 256, LIMIT, LIMIT + 1, 16384])), st.integers(1, 256))
def test_packets_are_the_same_however_the_stream_is_cut(sizes, size):
    bodies = [bytes([200 + index % 50]) * size for index, size in enumerate(sizes)]
    stream = b"".join(packets._packet(0x30, body) for body in bodies)
    assert split(stream, size) == [(0x30, body) for body in bodies if len(body) <= LIMIT]


@given(st.binary(max_size=2000), st.integers(1, 256))
def test_noise_is_split_or_refused_in_bounded_memory(stream, size):
    with suppress(EnoseError):
        assert sum(len(body) + 2 for _, body in split(stream, size)) <= len(stream)


@given(st.binary(max_size=100), st.integers(0, 2), st.integers(0, 3))
def test_any_name_reply_gives_an_address_or_none(records, questions, answers):
    found = lookup._first_address(bytes([0, 0, 0, 0, 0, questions, 0, answers, 0, 0, 0, 0]) + records)
    assert found is None or found.count(".") == 3
