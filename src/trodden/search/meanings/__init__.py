"""Meanings: whether a query is ambiguous, and which senses people have in mind."""
