"""The most that a request may hold."""

from typing import Annotated

from pydantic import Field

MAX_PACK = 100
MAX_POOL = 500
MAX_ROUNDS = 30

Name = Annotated[str, Field(max_length=300)]
