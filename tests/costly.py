"""Seeded messages that try to cost a worker as much as they can, at its limits and over them.

A few random choices give a message its shape, and repetition gives it its size. So Hypothesis can
stand in for `random`, and steer the choices towards the costliest shapes.
"""

from itertools import count, cycle, islice
from random import Random

from sayline.formats.nbest import MAX_CELLS, MAX_LIST_WORDS
from sayline.worker.handlers import MAX_TURN_ITEMS
from sayline.worker.punctuation import MAX_CHUNK_WORDS, MAX_LONE_WORDS
from sayline_schemas.acts import MAX_ACTS, MAX_ITEMS, MAX_NOTATION_LENGTH
from sayline_schemas.codec import pack
from tests.faults.traffic import SPEECH

MAX_BYTES = 990_000  # a broker takes it, key and all
PHRASES = ["the", "thank you", "yes", "Yes.", "twenty one", "why is that", "a -", " ".join(SPEECH)]
OPENINGS = ["", "a", "A", "1", "[noise]", "(noise)", "♪a♪", "twenty", "a.", '"']
UNITS = [".", "a", "a.", "-", "-a", ")", "♪", "1,", "\u0301\u0316", "≥", "'s", "[", "。", "a "]
CLOSINGS = ["", "a", ".", ")", "]", "-", "♪", "?"]
JSON_UNITS = [0, 0.1, None, "", "ab", [], {}, [[]], {"": {}}]
ACT_TYPES = ["inform", "?confirm", "?request", "?select", "?compare", "inform_no_match", "new"]
SLOTS = ["food", "area", "near", "pricerange", "price", "address", "phone", "postcode"]
SLOTS += ["goodformeal", "kidsallowed"]
NOTATION_UNITS = [" ", ",", ", ", "'", "',a", ")", ")a", "[", "a[", "\\", ";a", "a ", ") a ("]


def costly_messages(kind, random):
    """Yield the key and the value of one message after another, each of a session of its own."""
    for number in count():
        session = f"costly-{number}"
        yield session.encode(), costly_message(kind, random, session)


def costly_message(kind, random, session="costly"):
    """One message for a kind of worker, which fits in a record."""
    fields = {"session": session} | _FIELDS[kind](random)
    encoding = random.choice(["msgpack", "json"])
    if random.randrange(4) == 3:
        fields["meta"] = {"a": [random.choice(JSON_UNITS)] * random.choice([400, 6_000, 900_000])}
    while len(value := pack(fields, encoding)) > MAX_BYTES:
        largest = max(fields, key=lambda name: len(pack({name: fields[name]}, encoding)))
        fields[largest] = _halved(fields[largest])
    return value


def _halved(value):
    if isinstance(value, dict):
        return {name: _halved(each) for name, each in value.items()}
    if not isinstance(value, list | str):
        return value
    is_wrapper = isinstance(value, list) and len(value) == 1
    return [_halved(value[0])] if is_wrapper else value[: len(value) // 2]


def _size(random, limit):
    """Most often the limit itself."""
    return max(1, int(limit * random.choice([1, 1, 1, 1, 0.5, 0.2, 0.03, 0.001, 1.01])))


def _words(random, limit):
    """Plain words, or one long word of the kind that makes a pattern go back and forth."""
    if random.randrange(2):
        length, unit = _size(random, 990), random.choice(UNITS)
        word = random.choice(OPENINGS) + (unit * length)[:length] + random.choice(CLOSINGS)
        return [word] * min(_size(random, limit), MAX_BYTES // len(word.encode()))
    return list(islice(cycle(random.choice(PHRASES).split()), _size(random, limit)))


def _columns(random, words):
    """With long pauses or none, speakers who alternate or none, and rivals or silences."""
    pause, speaker = random.choice([None, 0.6, 3]), random.choice([None, "a", "a" * 999])
    rivals = min(random.choice([0, 2, 30, 999]), 200_000 // len(words))
    silences = min(random.choice([0, 0, 99, 101]), 80_000 // len(words))
    columns = []
    for place, word in enumerate(words):
        column = {"arcs": [[word, 1], *([f"{rival:x}", 0.5] for rival in range(rivals))]}
        if pause:
            column |= {"start": place * (pause + 1), "end": place * (pause + 1) + 1}
        if speaker:
            column["speaker"] = f"{speaker}{place % 2}"
        columns += [column, *[{"arcs": [["", 1]]}] * silences]
    return columns


def _nbest(random, limit):
    """Hypotheses that slide along one speech, by a word each or by many."""
    hypotheses = random.choice([50, 100, 200, 1_000])
    length = min(_size(random, MAX_LIST_WORDS) // hypotheses + 1, limit)
    growth = max(1, (MAX_CELLS // hypotheses - length) // 2)
    slide, period = random.choice([0, 1, growth, length * 2 // 3]), random.choice([2, 3, 1_000])
    shifts = (slide * (number % period) for number in range(hypotheses))
    return [{"text": " ".join(f"w{n}" for n in range(at, at + length - 1))} for at in shifts]


def _speech(random):
    stream = random.choice([{}, {"more": True}, {"more": True}, {"partial": True}])
    limit = MAX_CHUNK_WORDS if stream else MAX_LONE_WORDS
    match random.randrange(5):
        case 0:
            return stream | {"text": " ".join(_words(random, limit))}
        case 1:
            return stream | {"nbest": _nbest(random, limit)}
        case 2:
            return stream | {"columns": [{"arcs": [random.choice(JSON_UNITS)] * 1_000}] * 980}
    return stream | {"columns": _columns(random, _words(random, limit))}


def _merged(random):
    words = _words(random, 1_000)
    length = random.choice([1, 12, 80, 1_000])
    words = [word + "!" * (place % length == 0) for place, word in enumerate(words, 1)]
    columns = _columns(random, words) if random.randrange(2) else []
    return {"seq": 0, "column": 0, "model": "", "text": " ".join(words), "columns": columns}


def _acts(random):
    """Things with a name and a few facts each, no two alike, so that no cache helps."""
    act_type, facts, bulk = random.choice(ACT_TYPES), random.randrange(11), Random(random.random())
    odd = _words(random, 1)[0][: MAX_NOTATION_LENGTH // MAX_TURN_ITEMS - 12]
    values = random.choice([["x"], ["x", "x", "dontcare"], ["x", None], [odd]])
    items = [
        {"slot": slot, "value": "yes" if slot == "kidsallowed" else bulk.choice(values)}
        for _ in range(MAX_TURN_ITEMS * 2)
        for slot in ["name", *bulk.sample(SLOTS, facts)]
    ][: _size(random, MAX_TURN_ITEMS)]
    size = random.choice([MAX_TURN_ITEMS // MAX_ACTS, 11, MAX_ITEMS])
    return [{"type": act_type, "items": items[at : at + size]} for at in range(0, len(items), size)]


def _turn(random):
    match random.randrange(5):
        case 0:
            unit = random.choice(NOTATION_UNITS)
            body = unit * (_size(random, MAX_NOTATION_LENGTH - 10) // len(unit))
            act = random.choice(["", "a(", "a(b=", "a(b='", "b["]) + body + random.choice(")!")
        case 1:
            rows = random.choice(["items", "slots", "values"])
            act = [{random.choice(["type", "act"]): 0, rows: [random.choice(JSON_UNITS)] * 900_000}]
        case _:
            act = _acts(random)
    return {"turn": 0, "act": act}


_FIELDS = {"nlg": _turn, "punctuation": _speech, "translation": _merged}
