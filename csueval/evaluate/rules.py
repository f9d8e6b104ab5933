"""What the user allows an analysis to do with doubtful input."""

from dataclasses import dataclass

from csueval.core.errors import Option, UsageError, choose


@dataclass(frozen=True)
class Rules:
    """What to do about missing scores, scores that look reversed, and names that must tell the
    subject."""

    failures: str = "refuse"
    allow_worse_than_chance: bool = False
    id_width: int | None = None

    def __post_init__(self) -> None:
        chosen = choose(self.failures, ("refuse", "miss", "drop"), "failures")
        object.__setattr__(self, "failures", chosen)
        if self.id_width is not None and self.id_width < 1:
            raise UsageError(f"{Option('id_width')} must be at least 1.")


STRICT = Rules()
