"""The `forage` command. A subcommand imports its heavy parts only when it runs."""
