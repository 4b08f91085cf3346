"""Logs in, counts out: read every format into events, clean them and count them."""
