"""What a parser can find wrong with a file. The caller words it for its format."""


class DamagedError(Exception):
    pass


class ProtectedError(Exception):
    pass


class StrayCellError(Exception):
    """A cell lies so far from the others that the grid between them does not fit in memory."""
