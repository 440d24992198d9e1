"""The tables in a file that is either a CSV or an Excel workbook, told apart by content."""

import csv
import io
import warnings
import zipfile
from dataclasses import replace
from typing import Any, BinaryIO

from pipeline.errors import RefusedFileError
from pipeline.text.decode import decode, read_bytes, size_in_words
from pipeline.text.table import CsvTable, IsHeader, read_table

MAX_UNPACKED = 20 << 20  # beyond the size of the file, so that pictures do not count
MAX_SHEETS = 100
MAX_CELLS = 2_000_000  # empty ones included

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # also the wrapper of a workbook with a password
_REMEDY = "Save it as .xlsx, with no password, or as CSV."


def read_tables(stream: BinaryIO, is_header: IsHeader, limit: int) -> list[CsvTable]:
    """Read a CSV's table, or that of each visible sheet with such a header, from at most `limit` bytes."""
    data = read_bytes(stream, limit)
    if data.startswith(_OLD_EXCEL):
        raise RefusedFileError(f"it is an .xls workbook, or has a password. {_REMEDY}")
    texts = _sheets(data) if data.startswith(_ZIP) else {"": decode(data)}
    tables = {sheet: read_table(text, is_header) for sheet, text in texts.items()}
    return [replace(table, sheet=sheet) for sheet, table in tables.items() if table]


def _sheets(data: bytes) -> dict[str, str]:
    """Write each visible sheet as CSV, a line for each row. A formula gives the value that was saved with it."""
    import openpyxl  # slow, and seldom needed

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size - part.compress_size for part in archive.infolist()) > MAX_UNPACKED:
                raise _too_large(size_in_words(MAX_UNPACKED) + " unpacked")
        with warnings.catch_warnings(action="ignore"):  # of formatting that openpyxl does not know
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            if len(book.worksheets) > MAX_SHEETS:
                raise _too_large(f"{MAX_SHEETS} sheets")
            return _as_csv([sheet for sheet in book.worksheets if sheet.sheet_state == "visible"])
    except RefusedFileError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged part
        raise RefusedFileError(f"it is not an .xlsx workbook, or is damaged. {_REMEDY}") from error


def _as_csv(sheets: list[Any]) -> dict[str, str]:
    texts = {}
    room = MAX_CELLS
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = []
        width = 1
        for row in sheet.iter_rows(values_only=True):
            rows.append(["" if value is None else " ".join(str(value).split()) for value in row])
            width = max(width, len(row))
            if len(rows) * width > room:
                raise _too_large(f"{MAX_CELLS:,} cells")
        room -= len(rows) * width
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows(row + [""] * (width - len(row)) for row in rows)  # a column need have no heading
        texts[sheet.title] = text.getvalue()
    return texts


def _too_large(limit: str) -> RefusedFileError:
    return RefusedFileError(f"it is over the limit of {limit} for a workbook. Save the one sheet as CSV.")
