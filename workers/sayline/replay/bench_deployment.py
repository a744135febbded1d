"""Loading a cluster's workers with a recording's requests."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from sayline.kafka.config import Cluster
from sayline.kafka.wire import KafkaWire
from sayline.replay.bench import Load, Request, lone_requests
from sayline.replay.bench_tally import Tally
from sayline.replay.demo import RECORDING
from sayline.replay.recording import read_recording
from sayline.replay.topics import name_in_cluster
from sayline.worker.handlers_kinds import DEAD_LETTER_TOPIC, Kind
from sayline_schemas.errors import InputError

MAX_REQUESTS = 10_000  # of a recording, since all are held in memory


def requests_for(kind: Kind, recording: Path | None) -> list[Request]:
    """The first requests of a recording or, with none, the demo's."""
    entries = read_recording(recording or RECORDING)
    if requests := list(islice(lone_requests(entries, kind.input_topic), MAX_REQUESTS)):
        return requests
    raise InputError(
        f"{recording or 'the demo'}: it has nothing on {kind.input_topic};"
        " give a recording that has, with --from"
    )


def measure(
    cluster: Cluster,
    topics: Mapping[str, str],
    kind: Kind,
    requests: Sequence[Request],
    *,
    rate: float,
    seconds: float,
    patience: float,
) -> Tally:
    """`topics` are the cluster's, by default name."""
    wanted = kind.input_topic, kind.output_topic, DEAD_LETTER_TOPIC
    request_topic, *answer_topics = (name_in_cluster(topic, topics) for topic in wanted)
    with closing(KafkaWire(cluster, answer_topics)) as wire:
        load = Load(wire, request_topic, requests, patience)
        load.warm_up()
        return load.run(rate, seconds)
