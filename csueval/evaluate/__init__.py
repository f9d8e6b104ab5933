"""From scores and a protocol to results."""
