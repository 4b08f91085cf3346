"""Trodden learns autocomplete, related searches and more from a site's own logs."""
