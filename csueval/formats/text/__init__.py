"""Text and tables: getting the rows of a file, and the role of each column."""
