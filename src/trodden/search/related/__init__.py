"""Related searches, from walks on the graph of queries and the pages clicked for them."""
