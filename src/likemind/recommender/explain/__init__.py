"""Why an item is in a list: the evidence, and the sentence that says it."""
