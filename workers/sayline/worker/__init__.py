"""The one worker loop, and the transports that it runs on. It knows no engine.

`worker.py` is the loop. It takes a batch from a `transport.py` (`memory.py`, or `kafka/delivery`),
has `answering.py` pass it to a `handler.py`, then writes and commits. `service.py` restarts it.
"""
