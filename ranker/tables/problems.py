"""What is wrong with a file, and where."""

from dataclasses import dataclass

MAX_PROBLEMS = 100


@dataclass(frozen=True)
class Problem:
    """Rows are numbered as a spreadsheet shows them, and columns named as the file spells them."""

    message: str
    row: int | None = None
    column: str = ""

    def __str__(self) -> str:
        if self.row is None:
            return self.message
        column = f', column "{self.column}"' if self.column else ""
        return f"Row {self.row}{column}: {self.message}"


class TableError(ValueError):
    """The file cannot be used. The text lists every problem, one a line."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(problem) if isinstance(problem, str) else problem for problem in problems]
        super().__init__("\n".join(map(str, self.problems)))


def quoted(value: object) -> str:
    """A cell as a message shows it: short, on one line, and with nothing that a terminal would obey."""
    text = str(value)
    shown = "".join(character if character.isprintable() else " " for character in text[:60])
    return f'"{shown}…"' if len(text) > 60 else f'"{shown}"'
