"""One module for each group of endpoints. `server.routing` finds them."""
