"""Punctuating confusion networks, after Cattoni, Bertoldi and Federico (2007).

Start at `punctuator`, which runs the method's steps in order.
"""
