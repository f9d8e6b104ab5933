"""From a photograph to a normalised face: geometry, mask and lighting."""
