import numpy as np

from trodden.text.hashing import derive_key, hash_each, hash_text
from trodden.text.strings import pack


def test_siphash_gives_the_published_values():
    key = np.frombuffer(bytes(range(16)), "<u8")
    assert hash_text(key, "") == 0x726FDB47DD0E0E31
    assert hash_text(key, bytes(range(15)).decode()) == 0xA129CA6149BE45E5


def test_many_at_once_equal_one_at_a_time():
    key, words = derive_key(b"secret", "user"), ["é" * length for length in range(20)]
    assert hash_each(key, pack(words)).tolist() == [hash_text(key, word) for word in words]


def test_secret_and_purpose_both_change_the_hash():
    keys = [derive_key(s, purpose) for s in (b"a", b"b") for purpose in ("user", "session")]
    assert len({hash_text(key, "7") for key in keys}) == 4
