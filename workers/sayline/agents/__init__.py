"""Sayline inside a voice agent: `pipecat.py` for Pipecat, and `livekit.py` for LiveKit Agents.

Each needs the extra of its own name. `sentences.py` has the logic that they share.
"""
