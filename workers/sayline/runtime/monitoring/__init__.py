"""What a worker tells its operator: probes, metrics, logs and traces."""
