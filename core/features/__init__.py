"""What models are given: one catalogue of features, their scaling, and batches of stays."""
