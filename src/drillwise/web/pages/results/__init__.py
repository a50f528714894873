"""Pages about the latest run."""
