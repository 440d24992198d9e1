"""The front doors: commands and the bot server. They parse, call and print."""
