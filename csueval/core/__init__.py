"""Samples, scores, protocols and results. Nothing here touches a file."""
