"""The hot path on librdkafka, through confluent-kafka, which is an optional extra."""

from sayline.extras import needing
from sayline.runtime.kafka.clients.client import Client

with needing("librdkafka"):
    from sayline.runtime.kafka.clients.librdkafka.sender import LibrdkafkaSender
    from sayline.runtime.kafka.clients.librdkafka.subscription import LibrdkafkaSubscription

LIBRDKAFKA = Client(LibrdkafkaSubscription, LibrdkafkaSender)
