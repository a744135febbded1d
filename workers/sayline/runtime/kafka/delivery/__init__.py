"""A worker's transports, the same on either client. Start at `transport.py`."""
