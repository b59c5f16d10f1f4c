"""From a `Model` and encoded rows to classes, probabilities and explanations."""
