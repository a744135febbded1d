"""What travels or is stored: messages, dialogue acts, confusion networks, model manifests."""
