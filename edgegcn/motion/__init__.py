"""Training data for the `everyday` model: captured and simulated motion, filmed by virtual cameras."""
