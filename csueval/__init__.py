"""Find out whether one face recognition algorithm is really better than another."""

__version__ = "0.1.0"
