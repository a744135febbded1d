"""The one worker loop, and the transports that it runs on. It knows no engine."""
