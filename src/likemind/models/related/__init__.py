"""How items relate to one another, whatever model was fitted: by their text, and by being used together."""
