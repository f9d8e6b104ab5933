"""Compiled loops. They release the GIL, and their callers run them on threads."""
