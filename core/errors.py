"""The one error that users are meant to read."""


class InputError(Exception):
    """Something the user gave cannot be used.

    The message is one line that names the file, the cause and the remedy. The command line prints
    it and exits with 2; the window shows it and carries on. It holds no patient identifier.
    """
