"""Reaching a cluster: its addresses, the user's settings and logins, and why they fail."""
