"""The hot path on librdkafka, through confluent-kafka, which is an optional extra."""

from sayline.runtime.kafka.client import Client
from sayline_schemas.errors import InputError

try:
    from sayline.runtime.kafka.librdkafka.sender import LibrdkafkaSender
    from sayline.runtime.kafka.librdkafka.subscription import LibrdkafkaSubscription
except ModuleNotFoundError:
    raise InputError(
        "--client librdkafka needs confluent-kafka; "
        "in Sayline's folder, run: pip install '.[librdkafka]'"
    ) from None

LIBRDKAFKA = Client(LibrdkafkaSubscription, LibrdkafkaSender)
