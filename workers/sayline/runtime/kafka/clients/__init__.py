"""The hot path on each client library. `client.py` says what both provide."""
