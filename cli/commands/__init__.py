"""The commands, a module for each job. Heavy imports wait until a command runs."""
