"""Scores and features, as other tools store them."""
