"""Ways to run a build from Python."""
