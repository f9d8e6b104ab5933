"""The one reader of tables with a comparison a line, with or without scores; and their writer."""
