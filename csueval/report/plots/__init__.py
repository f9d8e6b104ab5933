"""The plots: what each shows, as data, and how it is drawn."""
