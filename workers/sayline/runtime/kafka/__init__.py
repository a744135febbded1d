"""Kafka, through kafka-python. No other package imports the client, or sees its types."""
