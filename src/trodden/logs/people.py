"""Who made an event. A person is the keyed hash of the user, else the session, else the address."""

import ipaddress

from trodden.text.hashing import derive_key, hash_text

NOBODY = 0  # The log names no one, so each search has to count as a person of its own.
UNKNOWN = 1  # The log names people, but not on this row. All such rows could be one person's.

NETWORKS = ("network1", "network2", "network3", "network4")
_PREFIX_BITS = {4: (8, 16, 24, 32), 6: (24, 32, 48, 64)}


def person_of(secret: bytes, user: str) -> int:
    return hash_text(derive_key(secret, "user"), user)


def networks_of(address: str | None) -> tuple[str | None, ...]:
    """Ever narrower networks around an address. The last is one IPv4 address or one IPv6 line.

    What does not parse, such as an address that is hashed already, belongs to no wider network.
    """
    try:
        parsed = ipaddress.ip_address(address or "")
    except ValueError:
        return (None, None, None, address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return tuple(
        f"{parsed.packed[: bits // 8].hex()}/{bits}" for bits in _PREFIX_BITS[parsed.version]
    )
