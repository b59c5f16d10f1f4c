"""The command line: its options, file readers, reports and commands."""
