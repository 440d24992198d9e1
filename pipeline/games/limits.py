"""What one game may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    cpu_seconds: int = 120
    megabytes: int = 2000
