"""The version, which every layer may record."""

__version__ = "0.3.0"
