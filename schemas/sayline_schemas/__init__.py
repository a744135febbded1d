"""What travels or is stored: messages, dialogue acts, confusion networks, model manifests.

Public are the classes in `messages`, `networks.Column`, and `encode` and `decode` in `codec`.
"""
