"""Names, lists, protocols and the matrix. Nothing here touches a file."""
