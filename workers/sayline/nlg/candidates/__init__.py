"""Making many wordings of one meaning, and scoring them.

`search.py` over-generates within `constraints.py`. `rerank.py` weighs the networks' costs with
those of `usage.py`. Beneath both, `networks.py` runs the networks, on gated features (`gate.py`)
and batches of texts (`texts.py`).
"""
