"""One module for each command, with a `run(settings, call)` that returns the exit status."""
