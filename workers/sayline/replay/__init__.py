"""Recordings of Kafka traffic: making them, replaying them, and comparing the answers."""
