"""The text of rare queries is stored encrypted, so that a model's files do not give it away.

This is SipHash in counter mode. The key depends on the folder's secret and on the text, so no two
builds share a key stream, and any stretch can be read by itself.
"""

import numpy as np

from trodden.arrays import Bytes, Hashes, Ints, signed
from trodden.jit import kernel
from trodden.search.lexicon import Lexicon, key_span, text_span
from trodden.text.hashing import derive_key, siphash


def cipher_key(secret: bytes, nonce: Bytes) -> Hashes:
    return derive_key(secret, f"history {nonce.tobytes().hex()}")


@kernel
def apply_cipher(key: Hashes, data: Bytes, position: int) -> None:
    """Encrypt or decrypt, in place, the bytes that belong at `position`."""
    counter = np.empty(4, np.uint8)
    stream = np.uint64(0)
    for i in range(len(data)):
        block, byte = (position + i) >> 3, (position + i) & 7
        if i == 0 or byte == 0:
            for part in range(4):
                counter[part] = (block >> 8 * part) & 0xFF
            stream = siphash(key, counter, signed(0), signed(4))
        data[i] ^= np.uint8((stream >> np.uint64(8 * byte)) & np.uint64(0xFF))


@kernel
def spell_out(shown: Lexicon, rare: Lexicon, key: Hashes, queries: Ints) -> Bytes:
    """Two lines for each query, its key and its text. Rare queries number on from the shown."""
    known = len(shown.offsets) // 2
    size = 0
    for query in queries:
        offsets, row = (
            (shown.offsets, signed(query)) if query < known else (rare.offsets, query - known)
        )
        size += 2 * (signed(offsets[2 * row + 2]) - signed(offsets[2 * row]) + 1)
    lines = np.empty(size, np.uint8)
    at = 0
    for query in queries:
        lexicon, row = (shown, signed(query)) if query < known else (rare, query - known)
        for start, end in (key_span(lexicon, row), text_span(lexicon, row)):
            for i in range(end - start):
                lines[at + i] = lexicon.data[start + i]
            if query >= known:
                apply_cipher(key, lines[at : at + end - start], start)
            lines[at + end - start] = ord("\n")
            at += end - start + 1
    return lines[:at]
