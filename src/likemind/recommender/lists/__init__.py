"""Making lists: `plan.py` resolves a request, draws on the sources in turn, and places their items."""
