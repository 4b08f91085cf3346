"""Text that is never suggested, however many people search it."""


def objection(key: str) -> str | None:
    """Why this folded text must not be shown, or None."""
    return None if key else "empty"
