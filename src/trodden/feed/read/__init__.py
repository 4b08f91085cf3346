"""Feed logs in every format, as three tables: events, users and items."""
