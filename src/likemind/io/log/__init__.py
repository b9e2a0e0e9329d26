"""A table of interactions becomes numbered events, and then a Dataset."""
