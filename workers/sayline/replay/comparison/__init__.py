"""Comparing two recordings.

`by_session` sorts them, `turns` finds what was asked and answered, `pairing` lines the two sides
up, `compare` names the `changes`, and `summary` gives the verdict.
"""
