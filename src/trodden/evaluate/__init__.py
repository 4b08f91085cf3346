"""Replaying a log, to learn whether Trodden helps on it."""
