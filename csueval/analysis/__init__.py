"""From distance matrices to rates and comparisons."""
