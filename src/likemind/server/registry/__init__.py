"""Model versions on disk: the start, the refits, and what decides when they run."""
