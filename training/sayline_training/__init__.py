"""Offline training: data in, model folder out."""
