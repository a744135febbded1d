"""The library."""

from sayline.kafka.library import Client
from sayline.kafka.librdkafka import LibrdkafkaSubscription
from sayline.kafka.librdkafka_sender import LibrdkafkaSender

LIBRDKAFKA = Client(LibrdkafkaSubscription, LibrdkafkaSender)
