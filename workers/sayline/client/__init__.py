"""The asyncio clients: `Client` for workers behind Kafka, and `LocalClient` for this process.

`turns.py` and `stream.py` number the requests and match the answers. They are the same for both
clients, which differ only in their `Connection`: see `remote.py` and `local.py`.
"""
