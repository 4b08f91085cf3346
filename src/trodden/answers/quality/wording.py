"""What can be told about an answer from its own text. The word lists are English."""

import re
from math import log1p

from trodden.answers.threads import Reply

READ_LENGTH = 2000  # Characters. More says no more about style.

_WORD = re.compile(r"\w+(?:'\w+)?")
# A pattern that starts with a fixed character is many times quicker to search for.
_PATTERNS = {
    "numbers": r"\d+",
    "addresses": r"https?://|www\.(?<!/www\.)",
    "smileys": r"[:;=]-?[)(DPp]|[\U0001f600-\U0001f64f]",
    "names": r"[a-z,;] [A-Z]\w",
    "ellipses": r"\.\.+",
    "full_stops": r"\.(?<=\w\.)(?:\s|$)",
}
_COUNTERS = {name: re.compile(pattern).findall for name, pattern in _PATTERNS.items()}
_CONTACT = re.compile(r"\w@\w+\.\w|\d{3}[ -]?\d{4,}")
_WORD_LISTS = {
    "thanks": "thanks thank thanx thx tnx thks appreciate appreciated cheers",
    "laughter": "lol lolz haha hahaha hehe hehehe lmao rofl kidding joke joking",
    "advice": "try should recommend suggest check use go call contact visit ask need must can best",
    "reasoning": "because since therefore however although example instance depends means so if",
    "doubt": "maybe guess dunno perhaps probably think sure idea",
    "first_person": "i me my i'm im i've mine",
    "second_person": "you your you're u ur",
    "third_person": "he she him her his",
    "asking": "what why how who where when anyone anybody please pls",
    "positive": "good great best nice excellent love happy easy helpful fine better perfect enjoy",
    "negative": "bad worst hate stupid idiot suck sucks dumb ugly shut crap moron loser awful",
}
_WORD_SETS = {name: frozenset(words.split()) for name, words in _WORD_LISTS.items()}
_VERDICT = re.compile(r"\W*(yes|no|yeah|yep|nope)\b")
_LAZY = re.compile(
    r"\b(me too|same (here|problem|issue|question)( here| too)?|"
    r"(i )?(have|got|am having) (the|this) "
    r"same \w+|(just )?(google|search|look) it( up)?|(use|try|ask) google|(i )?(don't|dont|do not) "
    r"know|idk|dunno|(i have )?no (idea|clue)|you suck|bump|following|who cares|any updates?|rtfm|"
    r"thanks?( you)?( a lot| so much| very much)?|thx|lol|(ha){2,6}|sorry|dude|man|guys|yourself)\b"
)
_PITCH = re.compile(
    r"buy now|order now|click here|limited time|free (money|gift|trial|followers)|promo code|"
    r"(earn|make) (\$|money|cash)|work from home|whats ?app (me|us)|(visit|check out) (my|our) "
    r"(site|website|blog|channel|store|shop)|best prices?|cheap (pills|loans|followers|watches)|"
    r"casino|viagra|100% (free|guaranteed)|dm me"
)
_SALE = re.compile(r"buy now|order now|(earn|make) (\$|money)|(visit|check out) my|viagra|cheap ")


def measure(reply: Reply) -> dict[str, float]:
    text = reply.text[:READ_LENGTH]
    lower = text.lower()
    words = _WORD.findall(lower)
    count, vocabulary = max(len(words), 1), set(words)
    counts = {name: len(find(text)) for name, find in _COUNTERS.items()}
    counts["contacts"] = len(_CONTACT.findall(text)) if counts["numbers"] or "@" in text else 0
    counts["addresses"] += reply.links
    counts |= {name: len(vocabulary & listed) for name, listed in _WORD_SETS.items()}
    counts |= {"lines": text.count("\n"), "exclamations": text.count("!")}
    counts["questions"] = text.count("?")
    return {name: log1p(value) for name, value in counts.items()} | {
        "length": log1p(len(reply.text)),
        "word_length": min(sum(map(len, words)) / count, 12),
        "variety": len(vocabulary) / count,
        "capitals": sum(map(str.isupper, text[:300])) / max(len(text[:300]), 1),
        "ends_asking": float(text.rstrip(" .!)").endswith("?")),
        "mentions": float(text.startswith("@")),
        "verdict": float(bool(_VERDICT.match(lower))),
        "lazy": float(_is_lazy(words, text)),
        "spam": float(_is_spam(lower, counts["addresses"] + counts["contacts"])),
    }


def _is_lazy(words: list[str], text: str) -> bool:
    """Nothing is left once the stock phrases are taken out. "Yes" and "42" are answers."""
    if len(words) > 12:
        return False
    rest = _LAZY.sub("", " ".join(words))
    return not rest.strip() or text.strip(" !.") == "+1"


def _is_spam(lower: str, ways_to_reach: int) -> bool:
    """One stock phrase is not enough: help pages also say "click here" and "free trial"."""
    pitches = {pitch[0] for pitch in _PITCH.finditer(lower)} if ways_to_reach else set()
    return len(pitches) > 1 and any(map(_SALE.match, pitches))
