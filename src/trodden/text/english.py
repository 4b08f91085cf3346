"""English words that say nothing of a text's subject."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_GRAMMAR = _words("""
    a about after again all also am an and any anybody anyone anything are aren as at be because
    been before being but by can cannot could couldn d did didn do does doesn doing don dont during
    each either else ever for from had has have haven having he her here hers him his how i if im in
    into is isn it its ive just ll m may me might more much must my myself no nor not now of on only
    onto or other our ours re s shall she should so some somebody someone something still such t
    than that the their them then there these they this those to too u us ve very was wasn we were
    what whats when where whether which while who whom why will with would you your yours
""")

# A stored index of answers rests on this set: a word that left it would match nothing there.
FILLER_OF_QUESTIONS = _GRAMMAR | _words("""
    dear get gets getting got hello hi know let like madam need please pls plz really regards sir
    tell thank thanks want wondering
""")

FILLER_OF_TITLES = _GRAMMAR | _words("""
    against among based between beyond new off out over through toward towards under up using versus
    via vs within without
""")
