"""Reading recordings: the one place where files become numbers."""
