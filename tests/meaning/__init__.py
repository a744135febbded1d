"""A judge of meaning that shares nothing with the generator's own check."""
