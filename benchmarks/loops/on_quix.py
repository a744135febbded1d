"""Sayline's handlers behind Quix Streams, whose data frames take a message at a time."""

from quixstreams import Application

from loops.job import COMMIT_SECONDS, LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER, Job

# With 0 it stops at a few hundred messages a second, and with 0.1 the median is over 50 ms.
TRANSACTION_SECONDS = 0.01
# Quix commits only between polls. After a long poll it commits a lone message at once, but the
# last message of a burst waits until the next poll ends.
POLL_SECONDS = 0.1


def serve(job: Job) -> None:
    answer = job.load()
    app = Application(
        job.servers,
        consumer_group=job.input,
        auto_offset_reset="earliest",
        processing_guarantee=job.delivery,
        commit_interval=TRANSACTION_SECONDS if job.exactly_once else COMMIT_SECONDS,
        consumer_poll_timeout=POLL_SECONDS,
        consumer_extra_config=LIBRDKAFKA_CONSUMER,
        producer_extra_config=LIBRDKAFKA_PRODUCER,
        loglevel="WARNING",
    )
    requests = app.dataframe(app.topic(job.input, value_deserializer="bytes"))
    answers = requests.apply(lambda value: answer([value])[0])
    answers.to_topic(app.topic(job.output, value_serializer="bytes"))
    app.run()


if __name__ == "__main__":
    serve(Job.from_arguments())
