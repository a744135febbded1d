"""What the commands around the workers need: recording, replay, retries and load."""
