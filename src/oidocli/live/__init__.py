"""Live speech: a board's settings, and listening to it."""
