"""The language layer of a live speech system."""
