"""The neural model: `tagger` runs a network over the `features` of the words."""
