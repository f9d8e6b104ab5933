"""From estimates to intervals and comparisons. Nothing here knows of faces."""
