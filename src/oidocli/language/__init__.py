"""The float language model: a GRU over the acoustic model's pieces."""
