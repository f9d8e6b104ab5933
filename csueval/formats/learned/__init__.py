"""What an algorithm can take from a file: weights, wavelets, graphs and CSU's training."""
