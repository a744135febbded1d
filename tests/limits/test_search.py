"""Seeded searches for a message that costs too much. The meter checks each one's cost."""

import json
from random import Random

import msgpack
import pytest
from hypothesis import HealthCheck, Phase, given, settings, target
from hypothesis import strategies as st

from tests.costly import JSON_UNITS, MAX_BYTES, costly_message
from tests.limits.meter import metered
from tests.support import ROOT

MODELS = {"nlg": "restaurant", "punctuation": "english"}
SAMPLES = {"nlg": "act-*", "punctuation": "network-*"}
# Bytes that open a long list, map or string in msgpack, or a deep or endless value in JSON.
SPLICES = [b"\xdd\x00\x0d\xbb\xa0", b"\xdf\x00\x06\x1a\x80\xa0", b"\xdb\xff\xff\xff\xff", b"\x91"]
SPLICES += [b"\x81\xa0", b"\x80", b"\xd6\xff\0\0\0\0", b"[", b'{"":', b"9", b"\\ud800", b"1e999,"]


@pytest.fixture(scope="module", params=MODELS)
def worker(request):
    """One process for all of a kind's messages, so that what they leave behind adds up."""
    with metered(request.param, MODELS[request.param]) as cost_of:
        yield request.param, cost_of


def search(kind, cost_of, examples):
    """Hypothesis chooses each message's shape, and climbs towards the slowest."""

    @settings(
        max_examples=examples,
        phases=[Phase.generate, Phase.target],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(note_method_calls=True, use_true_random=False))
    def try_one(random):
        target(round(cost_of(costly_message(kind, random)).seconds, 1))

    try_one()


@pytest.mark.parametrize("examples", [12, pytest.param(400, marks=pytest.mark.slow)])
def test_no_message_costs_too_much(worker, examples):
    search(*worker, examples)


def damaged(value, random):
    """Replace a stretch of the bytes with noise, or with a few bytes many times over."""
    start = random.randrange(len(value))
    end = start + random.choice([0, 1, 1, 4, len(value)])
    splice = random.choice([random.randbytes(1), value[start : start + 9], *SPLICES])
    times = min(random.choice([0, 1, 1, 300, 1_000, MAX_BYTES]), MAX_BYTES // len(splice))
    return value[:start] + splice * times + value[end:]


def mistyped(value, random):
    """Replace one field, at any depth, with a value of another type or with very many."""
    is_json = value.startswith(b"{")
    part = fields = json.loads(value) if is_json else msgpack.unpackb(value)
    while True:
        key = random.choice(list(part) if isinstance(part, dict) else range(len(part)))
        if not part[key] or not isinstance(part[key], dict | list) or random.random() < 0.3:
            break
        part = part[key]
    unit, times = random.choice([*JSON_UNITS, part[key]]), random.choice([2, 1_000, 20_000])
    part[key] = random.choice([unit, [unit] * times, dict.fromkeys(map(str, range(times)), unit)])
    return json.dumps(fields).encode() if is_json else msgpack.packb(fields)


@pytest.mark.parametrize("rounds", [150, pytest.param(5_000, marks=pytest.mark.slow)])
def test_no_damage_to_a_message_crashes_the_decoder_or_costs_too_much(worker, rounds):
    (kind, cost_of), random = worker, Random(rounds)
    paths = sorted((ROOT / "tests/frozen/v1/messages").glob(SAMPLES[kind]))
    samples = [path.read_bytes() for path in paths]
    values = (
        random.choice([damaged, mistyped])(random.choice(samples), random) for _ in range(rounds)
    )
    assert {"answered", "invalid"} <= {cost_of(value).outcome for value in values}


def test_a_label_with_a_long_tail_of_signs_takes_linear_time():
    fields = {"session": "costly", "text": f"[noise]{'-' * 990}) " * 499, "more": True}
    with metered("punctuation", "english") as cost_of:
        assert cost_of(msgpack.packb(fields)).outcome == "answered"
