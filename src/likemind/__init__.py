"""From a playtime, ratings or purchase file to a measured, explained, running recommender."""
