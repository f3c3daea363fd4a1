"""One module for each host, named after its command."""
