"""Everything a user can cause derives from `Error`, and says what to do next."""


class Error(Exception):
    """The base of all errors that a user can cause and put right."""


class InputError(Error, ValueError):
    """A file, option or request cannot be used as given."""


class ModelError(Error):
    """A model folder is missing, damaged, too new, or lacks what was asked of it."""


class MissingExtraError(Error, ImportError):
    """A feature needs packages that the base install leaves out."""

    def __init__(self, extra: str) -> None:
        super().__init__(f'This needs the {extra} extra. In a clone: pip install ".[{extra}]"')
