"""A generated log in which "msr" means one thing at a research lab, and another elsewhere."""

from datetime import datetime, timedelta
from random import Random

import pyarrow as pa

LAB = "198.51.100"  # All addresses are from the ranges set aside for documentation.
ELSEWHERE = ("192.0.2", "203.0.113")
NEWCOMER = "lab-newcomer"  # works at the lab, and has never searched "msr"

GEAR = {
    "mountain safety research": "https://gear.example/",
    "msr camp stoves": "https://gear.example/stoves",
    "msr snowshoes": "https://gear.example/snowshoes",
    "backpacking tents": "https://gear.example/tents",
}
RESEARCH = {
    "microsoft research": "https://research.example/",
    "research labs": "https://research.example/labs",
    "research internships": "https://research.example/interns",
    "machine learning papers": "https://research.example/papers",
}
EVERYDAY = {"weather": "https://weather.example/", "train times": "https://rail.example/"}


def generate(users: int = 400, *, seed: int = 0) -> pa.Table:
    """One user in eight is at the lab. Most there look for research, and few elsewhere do."""
    random, start = Random(seed), datetime(2026, 1, 5)
    rows = [(NEWCOMER, f"{LAB}.250", start, "weather", EVERYDAY["weather"])]
    for number in range(users):
        at_lab = number % 8 == 0
        address = f"{LAB if at_lab else random.choice(ELSEWHERE)}.{random.randrange(1, 250)}"
        interest = RESEARCH if random.random() < (0.8 if at_lab else 0.02) else GEAR
        for _ in range(random.randint(1, 4)):
            time = start + timedelta(minutes=random.randrange(90 * 24 * 60))
            topic = interest if random.random() < 0.7 else EVERYDAY
            queries = random.sample(list(topic), 2)
            if topic is interest and random.random() < (0.5 if topic is GEAR else 0.25):
                queries[0] = "msr"
            for step, query in enumerate(queries):
                pages = list(topic.values())
                page = topic.get(query, pages[0]) if random.random() < 0.7 else random.choice(pages)
                rows.append((f"u{number}", address, time + timedelta(minutes=step), query, page))
    return pa.table(list(zip(*rows, strict=True)), names=["user", "ip", "time", "query", "click"])
