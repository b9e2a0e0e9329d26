"""Item tables, and what a log says of its items, become the catalog."""
