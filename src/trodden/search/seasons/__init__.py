"""Seasons: the days of the year on which a term really happens."""
