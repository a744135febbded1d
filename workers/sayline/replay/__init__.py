"""Recordings: making them, running them through the real worker loop, and comparing them."""
