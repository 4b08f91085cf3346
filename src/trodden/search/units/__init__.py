"""Units: the phrases in a query that each name one thing, such as "new york"."""
