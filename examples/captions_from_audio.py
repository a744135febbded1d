"""Captions for a 16 kHz mono recording, by way of PocketSphinx and a punctuation worker."""

import io
import os
import sys
import uuid
from collections.abc import Iterator
from itertools import islice

import soundfile
from kafka import KafkaConsumer, KafkaProducer
from pocketsphinx import Decoder, Segmenter

from sayline.formats import spoken, write
from sayline_schemas.codec import decode, encode
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Column

SERVERS = os.environ.get("SAYLINE_BOOTSTRAP_SERVERS", "127.0.0.1:9092")
SAMPLE_RATE, FRAME_RATE = 16_000, 100


def recognise(recording: str) -> Iterator[tuple[Column, ...]]:
    """Yield the timed words of each stretch of speech between pauses."""
    try:
        samples, rate = soundfile.read(recording, dtype="int16")
    except soundfile.LibsndfileError:
        sys.exit(f"{recording}: no such recording, or not in a format such as WAV or FLAC")
    if rate != SAMPLE_RATE or samples.ndim != 1:
        sys.exit(f"{recording}: convert it to 16 kHz mono")
    decoder = Decoder(loglevel="ERROR")
    # Add a second of silence: the segmenter yields a stretch of speech only when silence follows.
    for speech in Segmenter().segment(io.BytesIO(samples.tobytes() + bytes(2 * SAMPLE_RATE))):
        decoder.start_utt()
        decoder.process_raw(speech.pcm, full_utt=True)
        decoder.end_utt()
        yield tuple(
            Column(
                arcs=((spoken(word.word), 1.0),),  # `was(2)` is `was`, and `<sil>` no word
                start=speech.start_time + word.start_frame / FRAME_RATE,
                end=speech.start_time + (word.end_frame + 1) / FRAME_RATE,
            )
            for word in decoder.seg() or ()
        )


def main(recording: str) -> None:
    session = uuid.uuid4().hex
    key = session.encode()  # keeps the segments in order
    producer = KafkaProducer(bootstrap_servers=SERVERS)
    sent = 0
    for columns in recognise(recording):
        request = NetworkRequest(session=session, seq=sent, columns=columns)
        producer.send("asr.networks", encode(request), key).get()
        sent += 1
    producer.close()

    consumer = KafkaConsumer(
        "translation.networks", bootstrap_servers=SERVERS, auto_offset_reset="earliest"
    )
    answers = (decode(PunctuatedNetwork, each.value) for each in consumer if each.key == key)
    for line in write(islice(answers, sent), "srt"):
        print(line)
    consumer.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} RECORDING")
    main(sys.argv[1])
