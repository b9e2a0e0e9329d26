"""Which items a list may hold: by id, by genre and by business rule."""
