"""The one exception that is not a bug."""


class OidoError(Exception):
    """A fault that the user can mend: what went wrong, then what to do next."""

    def __init__(self, problem: str, next_step: str) -> None:
        super().__init__(problem, next_step)
        self.problem = problem
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.problem} {self.next_step}"


def unreadable(name: object, error: OSError, next_step: str = "Check the path.") -> OidoError:
    return OidoError(f"Cannot read {name}: {error.strerror}.", next_step)
