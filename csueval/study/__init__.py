"""Whole studies: their plan, their steps, and the record of what is up to date."""
