"""One small adapter from messages to each engine."""
