"""Running stored messages through the real worker loop."""
