"""Kafka. No other package imports a client, or sees its types."""
