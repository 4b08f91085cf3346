"""Related searches, from walks on the click graph, from sessions and from shared words."""
