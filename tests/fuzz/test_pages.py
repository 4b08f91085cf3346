"""Pages made of runs of tags, which is what slows a parser. Small ones are read with no timer."""

from contextlib import suppress
from random import Random

import pytest

from tests.fuzz.harness import EXAMPLES, within
from trodden.answers.prose import plain
from trodden.crawl import PageError, extract
from trodden.feed.dwell.features import describe

NAMES = "a b nobr p div li dd pre table td caption select option svg math object template xmp body"
ATTRIBUTES = [
    *("", "", "", " i=#", " a# b#", " href=#", " x='>'", " itemscope", " itemprop=a", " id=a"),
    *(" itemscope itemprop='a b' itemref=a", " class='h-a p-b'", " class=e-a", " class=value"),
    *(" typeof=a:b", " property=a:b", " rel=a:b", " about=a"),
]


def run_of_tags(random, size):
    """A few tags, repeated. Each # becomes the number of the repeat."""
    unit = "".join(
        random.choice([f"<{name}{random.choice(ATTRIBUTES)}>"] * 4 + [f"</{name}>", "x"])
        for name in random.choices(NAMES.split(), k=random.randint(1, 3))
    )
    return "".join(unit.replace("#", str(n)) for n in range(size // len(unit)))[:size]


@pytest.mark.parametrize(("size", "pages"), [(3_900, 3 * EXAMPLES), (300_000, EXAMPLES // 10)])
def test_no_page_holds_up_its_reader(size, pages):
    for seed in range(pages):
        random = Random(seed)
        html = "<p>" + run_of_tags(random, size // 2) + "</p>" + run_of_tags(random, size // 2)
        for read in (extract, describe, plain):
            with within(1), suppress(PageError):
                read(html)
