"""What passes between a playtest and the processes that play. All of it is plain data, so that it can travel."""

from typing import Any, NamedTuple

Inputs = list[dict[str, Any]]
"""The entries of an input file, in order of their steps."""


class Finding(NamedTuple):
    kind: str
    key: str
    """Findings of one kind and key are the same fault."""
    message: str
    seed: int
    step: int
    inputs: Inputs

    @property
    def fault(self) -> tuple[str, str]:
        return self.kind, self.key

    @property
    def fatal(self) -> bool:
        """Its step never ended."""
        return self.kind in ("crash", "hang")


class Job(NamedTuple):
    """A bot's run; or, given a finding, the making of its recording."""

    path: str
    engine: str | None
    seed: int
    steps: int
    finding: Finding | None = None


class Outcome(NamedTuple):
    findings: list[Finding]
    warnings: list[str]
    recording: Any = None
