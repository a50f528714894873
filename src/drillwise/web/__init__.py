"""The local web app: requests in, the same jobs and templates as the command line out."""
