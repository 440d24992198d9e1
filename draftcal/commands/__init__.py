"""The commands, by topic. Each imports its heavy dependencies only when it runs."""
