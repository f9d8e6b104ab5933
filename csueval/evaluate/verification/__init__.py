"""Error rates at thresholds: jobs, their counted cases, and the figures of each."""
