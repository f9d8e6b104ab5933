"""Ranks: of fixed probe sets, in the permutation test and in cross-validation."""
