"""What travels or is stored: messages, dialogue acts, confusion networks, model manifests.

The public API is the classes in `messages`, `networks.Column`, and `codec.encode` and `decode`.
"""
