"""The exceptions whose message is all that a user needs."""


class Error(Exception):
    """A model cannot be read, planned, compiled or run."""


class MissingExtra(Error, ImportError):
    """The importer of a kind of model is not installed."""
