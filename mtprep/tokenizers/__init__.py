"""Text to ids: a file for each back end, and the word-once path that they share."""
