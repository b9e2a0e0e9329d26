"""Model versions on disk: start-up and refits."""
