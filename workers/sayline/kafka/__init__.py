"""Kafka. No other package imports a client library, or sees its types.

To see why no message is lost or repeated, read `exactly_once.py`.
"""
