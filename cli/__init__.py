"""The command line, with its terminal and web views. It uses only the public API."""
