"""The names of the export formats. They are apart from the settings so that `--help` can list them without pydantic."""

from typing import Literal

ExportFormat = Literal["forge", "xmage", "xmage-next", "draftmancer"]
