"""The steps of an experiment, each from files to files."""
