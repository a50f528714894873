"""Runs: doing them in the background, keeping them, and loading them for pages."""
