"""Choosing the map's features: a genetic search for the set that best predicts SOFA."""
