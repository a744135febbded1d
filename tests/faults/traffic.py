"""Seeded messages for each kind of worker."""

from itertools import count

SPEAKERS = 8
LECTURE = """
good morning and thank you all for coming today we will talk about the new bridge it was opened
last year but nobody uses it why is that well the road does not reach it yet so what can we do
I think we should ask the people who live there they know the river better than we do
are there any questions if not let us take a short break and meet again at ten
"""
SPEECH = LECTURE.split()
FOODS = ["thai", "greek", "basque", "korean"]
AREAS = ["the harbour", "old town", "north park"]


def lone(kind, random, session):
    """A message that gets exactly one answer, at once."""
    if kind == "nlg":
        return {"session": session, "turn": 0, "act": _act(random)}
    return {"session": session, "text": " ".join(_words(random, random.randrange(len(SPEECH))))}


def conversations(kind, random):
    """The messages of several sessions, interleaved, without end."""
    speaker = _caller if kind == "nlg" else _lecturer
    speakers = [speaker(random, f"speaker-{number}") for number in range(SPEAKERS)]
    while True:
        yield next(random.choice(speakers))


def _caller(random, name):
    for turn in count():
        yield {"session": name, "turn": turn, "act": _act(random)}


def _act(random):
    name, food, area = f"Cafe {random.randrange(100)}", random.choice(FOODS), random.choice(AREAS)
    return random.choice(
        [f"inform(name='{name}';food={food})", f"inform(name='{name}';area='{area}')", "goodbye()"]
    )


def _lecturer(random, name):
    """Streams that end, after which their session opens another, and streams left to go idle."""
    for number in count():
        session = f"{name}.{number}"
        for _ in range(random.randrange(3)):
            yield from _stream(random, session, ends=True)
        yield from _stream(random, session, ends=False)


def _stream(random, session, ends):
    length, place = random.randint(3, 30), random.randrange(len(SPEECH))
    for seq in range(length):
        words = _words(random, place)
        place += len(words)
        if random.random() < 0.2:
            yield {"session": session, "seq": seq, "text": words[0], "partial": True}
        columns = [{"arcs": [[word, 0.75], [random.choice(["", "um"]), 0.25]]} for word in words]
        more = seq < length - 1 or not ends
        yield {"session": session, "seq": seq, "columns": columns, "more": more}


def _words(random, place):
    return [SPEECH[(place + step) % len(SPEECH)] for step in range(random.randint(1, 6))]
