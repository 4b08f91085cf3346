"""Scoped keys. A key names one scope and is signed with the model's secret, so none is stored."""

import hashlib
import hmac
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode


def make_key(secret: bytes, scope: str, expires: int = 0) -> str:
    """A key that is safe in a URL. `expires` is in Unix seconds, or 0 for never."""
    claim = f"{urlsafe_b64encode(scope.encode()).decode().rstrip('=')}.{expires}"
    return f"sk.{claim}.{_signature(secret, claim)}"


def scope_of(secret: bytes, key: str) -> str | None:
    """The scope of a genuine key that has not expired.

    >>> scope_of(b"secret", make_key(b"secret", "shop-b"))
    'shop-b'
    >>> scope_of(b"another", make_key(b"secret", "shop-b"))
    """
    claim, _, signature = key.removeprefix("sk.").rpartition(".")
    if not (key.isascii() and hmac.compare_digest(signature, _signature(secret, claim))):
        return None
    scope, _, expires = claim.partition(".")
    return None if 0 < int(expires) < time.time() else urlsafe_b64decode(scope + "==").decode()


def _signature(secret: bytes, claim: str) -> str:
    return hashlib.blake2b(claim.encode(), key=secret, person=b"scope", digest_size=16).hexdigest()
