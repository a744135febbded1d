"""Timing running workers under a steady load."""
