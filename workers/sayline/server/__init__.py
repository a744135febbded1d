"""`sayline serve`: the workers' handlers behind HTTP and WebSocket routes, with no broker."""
