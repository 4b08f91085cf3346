"""Cleaning: searches that are not counted (`searches`), and queries that are not shown (`judge`)."""
