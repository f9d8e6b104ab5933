"""Pictures, and folders of them."""
