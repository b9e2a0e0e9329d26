"""What several models share: forms of scores, weighting, linear algebra and neighbor search."""
