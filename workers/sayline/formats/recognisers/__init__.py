"""The JSON of speech recognisers. Each module turns one vendor's documents into `Result`s."""
