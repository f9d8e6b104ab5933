"""Lists of images, protocols, and other tables with a row for each image."""
