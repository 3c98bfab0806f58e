"""The user's own words: from lists of hot words and commands to what the engine reads."""
