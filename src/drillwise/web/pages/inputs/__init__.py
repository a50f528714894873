"""Pages about the files and settings as they are now."""
