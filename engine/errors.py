"""The failures that a user can cause and mend. Each message is one line, with the remedy."""


class RidgefindError(Exception):
    """The base of every error that ridgefind raises on purpose."""


class DrawingError(RidgefindError):
    """A file cannot be read as a drawing. The message gives the cause, without the file's name."""


class ReadError(RidgefindError):
    """A drawing could not be read this time, through no fault of its content."""


class ExampleError(RidgefindError):
    """An example cannot be searched with. The message gives the cause, without the file's name."""


class StoreError(RidgefindError):
    """An index or a model is missing, locked, damaged or of a newer format."""


class OptionError(RidgefindError, ValueError):
    """An argument is out of range or contradicts another."""
