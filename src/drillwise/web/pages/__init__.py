"""What a browser asks for. Every address is one step from the root, so links can be relative."""
