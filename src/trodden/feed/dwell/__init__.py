"""How long a page will be read, from its HTML (Barbieri, Silvestri and Lalmas, WWW 2016)."""
