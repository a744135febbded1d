"""From messages to answers. Nothing here imports a Kafka client.

`processor.py` turns encoded messages into answers or failures, with one of the `handlers.py`.
`batch.py` does the same for a topic's records, and adds dead letters. `loop.py` takes batches from
a `transport.py` and commits their results, and `heap.py` keeps its memory level.
"""
