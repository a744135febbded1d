"""Converting an existing translator, and tuning how its candidates are weighed."""
