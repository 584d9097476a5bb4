"""What every part needs: checks of arguments, messages, extras and the file system."""
