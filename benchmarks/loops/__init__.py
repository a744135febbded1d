"""What Sayline is measured against. Each module is a program, whose arguments make a `Job`."""
