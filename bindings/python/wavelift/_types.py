"""The values that the package's functions take, give and raise."""

from dataclasses import dataclass


class Error(Exception):
    """A fault in the input. As a string it is the whole report, with the source line underlined."""

    def __init__(self, report: str, message: str, file: str | None, line: int | None, column: int | None) -> None:
        super().__init__(report, message, file, line, column)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Finding:
    """An instruction that can go wrong, or that is suspect. `offset` counts bytes from the start of `function`."""

    rule: str
    is_error: bool
    message: str
    cure: str
    function: str
    offset: int
    line: int | None


@dataclass(frozen=True)
class Lds:
    """A kernel argument that points to this many bytes of LDS, as a `local` parameter of OpenCL does."""

    size: int


@dataclass(frozen=True)
class Statistics:
    """What a run did. Each instruction counts once for a whole wave."""

    instructions: int
