"""The in-memory model: events, histories, ids, the catalog and splits."""
