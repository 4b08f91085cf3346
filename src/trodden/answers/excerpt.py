"""Cutting an answer down to whole sentences."""

from collections.abc import Callable
from itertools import dropwhile

from trodden.answers.prose import sentences, utf16_length

_LEAD_BONUS = 1.5  # An answer's opening usually says the most, and needs no context.


def excerpt(text: str, limit: int, worth: Callable[[str], float]) -> str:
    """The stretch of at most `limit` UTF-16 units that is worth most. It is empty if none fits.

    >>> excerpt("Why? Nobody knows. Rinse it. Dry it well.", 24, lambda text: text.count("it"))
    'Rinse it. Dry it well.'
    """
    if utf16_length(text) <= limit:
        return text
    # Long answers often open by repeating the question.
    parts = list(dropwhile(lambda part: part.rstrip().endswith("?"), sentences(text)))
    stretches, start = [], 0
    while start < len(parts):
        end, size = start, 0
        while end < len(parts) and size + utf16_length(parts[end].rstrip()) <= limit:
            size += utf16_length(parts[end])
            end += 1
        if end > start:
            stretches.append("".join(parts[start:end]).strip())
        # Stretches overlap by half, which keeps the work linear.
        start = len(parts) if end == len(parts) else max(start + 1, (start + end) // 2)
    worths = [worth(part) * (1 if i else _LEAD_BONUS) for i, part in enumerate(stretches)]
    return stretches[worths.index(max(worths))] if stretches else ""
