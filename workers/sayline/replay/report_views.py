"""Sessions and summaries as the JSON that the page's scripts draw."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from sayline.replay.compare import Session, Turn
from sayline.replay.compare_changes import Change
from sayline.replay.compare_summary import Summary, Totals
from sayline.replay.report_networks import View, network_views
from sayline.replay.turns import Answer, Place


def summary_view(summary: Summary, names: Sequence[str]) -> View:
    totals = (summary.a, summary.b)[-len(names) :]
    return {
        "sessions": summary.sessions,
        "turns": summary.turns,
        "changed": summary.changed,
        "changes": {each: summary.changes[each] for each in Change if summary.changes[each]},
        "ignored": list(summary.ignored),
        "largestShift": summary.largest_shift,
        "sides": [_totals_view(*side) for side in zip(names, totals, strict=True)],
    }


def session_view(session: Session) -> View:
    start_a = _start([turn.a for turn in session.turns])
    start_b = _start([turn.b for turn in session.turns])
    turns = [_turn_view(turn, start_a if turn.a else start_b) for turn in session.turns]
    return {"id": session.id, "turns": turns}


def _totals_view(name: str, totals: Totals) -> View:
    return {
        "name": name,
        "models": sorted(totals.models),
        "answers": totals.answers,
        "errors": totals.errors,
        "templates": totals.templates,
        "p50": totals.latency(0.5),
        "p95": totals.latency(0.95),
    }


def _start(answers: Sequence[Answer | None]) -> float:
    """When a session was first asked something, on its recording's own clock."""
    return min((each.time - (each.latency or 0) for each in answers if each), default=0)


def _turn_view(turn: Turn, start: float) -> View:
    in_a, in_b = _differing_words(turn)
    return {
        "id": _id_of(turn.place),
        "kind": turn.place.kind,
        "label": turn.label,
        "time": round(turn.time - start, 1),
        "asked": turn.asked,
        "changes": turn.changes,
        "shift": float(f"{turn.shift:.3g}"),
        "a": turn.a and _answer_view(turn.a, in_a),
        "b": turn.b and _answer_view(turn.b, in_b),
        "networks": network_views(turn),
    }


def _id_of(place: Place) -> str:
    """Name a turn in an address, such as `nlg-3`, in the same way in every report of its call."""
    parts = [place.kind, "unreadable" if place.number is None else str(place.number)]
    parts += [f"column{place.column}"] * bool(place.column) + ["partial"] * place.partial
    parts += ["failed"] * place.failed + [f"again{place.again}"] * bool(place.again)
    return "-".join(parts)


def _answer_view(answer: Answer, differing: list[int]) -> View:
    return {
        "text": answer.text,
        "differing": differing,
        "source": answer.source,
        "model": answer.model,
        "latency": answer.latency and round(answer.latency, 5),
        "error": answer.error and answer.error.model_dump(),
    }


def _differing_words(turn: Turn) -> tuple[list[int], list[int]]:
    """The places, in each side's text, of the words that the other side lacks."""
    if not (turn.a and turn.b) or turn.a.text == turn.b.text:
        return [], []
    a, b = turn.a.text.split(" "), turn.b.text.split(" ")
    if Change.MARKS in turn.changes and len(a) == len(b):  # the same words, so none needs aligning
        places = [place for place in range(len(a)) if a[place] != b[place]]
        return places, places
    edits = [edit for tag, *edit in SequenceMatcher(None, a, b).get_opcodes() if tag != "equal"]
    return (
        [place for start, end, _, _ in edits for place in range(start, end)],
        [place for _, _, start, end in edits for place in range(start, end)],
    )
