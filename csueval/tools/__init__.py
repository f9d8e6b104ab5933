"""Each tool from files to files, for the commands, for Python and for studies alike."""
