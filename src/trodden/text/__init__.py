"""Text as Trodden sees it: matching keys, keyed hashes and packed strings."""
