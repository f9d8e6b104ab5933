"""Our own stored files, which every later release must open."""
