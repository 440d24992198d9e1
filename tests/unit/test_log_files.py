import gzip
import io
import random
import tarfile
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import PureWindowsPath

import pytest

from pipeline.errors import RefusedFileError, UsageError
from pipeline.logs import archives
from pipeline.logs.archives import entries
from pipeline.logs.files import find_files, recorded_path
from pipeline.logs.read import READERS
from tests.logs import read_log, read_logs

TEXT = random.Random(0).randbytes(50_000).hex().encode()
FILES = {"a.txt": TEXT, "deep/b.txt": b"second"}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def flipped(data, index):
    damaged = bytearray(data)
    damaged[index] ^= 0xFF
    return bytes(damaged)


@pytest.fixture
def unpack(tmp_path):
    """Each member's bytes, or its refusal."""

    def unpack(data):
        (tmp_path / "file").write_bytes(data)
        found = {}
        for entry in entries(tmp_path / "file"):
            try:
                with entry.document.open() as stream:
                    found[entry.member] = stream.read()
                assert found[entry.member].startswith(entry.head)
            except RefusedFileError as refusal:
                found[entry.member] = str(refusal)
        return found

    return unpack


def test_folders_are_searched_past_dotfiles_unfinished_downloads_and_loops(tmp_path):
    for name in ("b.log", "a/c.log", ".hidden", ".git/d", "e.csv.gz.part", "a/Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    named = [tmp_path, tmp_path / "b.log", tmp_path / "e.csv.gz.part"]
    assert find_files(named) == [tmp_path / "b.log", tmp_path / "a/c.log"]


def test_a_missing_path_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="not a file or a folder"):
        find_files([tmp_path / "gone"])


@pytest.mark.parametrize(
    ("path", "head", "recorded"),
    [
        ("raw/sets/draft-2024.csv", b"", "raw/sets/draft-2024.csv"),
        (
            "ann/Ann-2023.9.28-7671-272-GENGENGEN.txt",
            b"",
            "[player]/[player]-2023.9.28-7671-272-GENGENGEN.txt",
        ),
        ("x.zip/a-b_c.9-2016.8.4-1-GEN.txt", b"", "x.zip/[player]-2016.8.4-1-GEN.txt"),
        (PureWindowsPath(r"C:\Users\Ann Lee\MTGA\Player.log"), b"", "C:/Users/[player]/MTGA/Player.log"),
        ("/home/ann/planning/ann_1.log", b"", "/home/[player]/planning/[player]_1.log"),
        (
            "Bo/vs Cy.txt",
            "Players:\r\n--> Bo [red]\r\n    Cy\r\n\r\n".encode("utf-16"),
            "[player]/vs [player].txt",
        ),
        ("Bo.log", b"Logged in successfully. Display Name: Bo#123", "[player].log"),
        ("Bo.json", b'{"users": {"1": {"userName": "Bo"}}}', "[player].json"),
        ("caf\udce9.txt", b"", "caf?.txt"),
    ],
)
def test_a_recorded_path_names_no_player(path, head, recorded):
    assert recorded_path(path, head) == recorded


@pytest.mark.parametrize("small_member", [0, 1 << 20])
@pytest.mark.parametrize(
    "pack",
    [zipped, tarred, lambda files: gzip.compress(tarred(files)), lambda files: gzip.compress(zipped(files))],
)
def test_archives_give_their_members_without_the_clutter(unpack, pack, small_member, monkeypatch):
    monkeypatch.setattr(archives, "SMALL_MEMBER", small_member)
    assert unpack(pack(FILES | {"__MACOSX/a.txt": b"x", "./deep/.DS_Store": b"x"})) == FILES


def test_a_plain_or_gzipped_file_is_its_own_document(unpack):
    joined = gzip.compress(TEXT[:999]) + gzip.compress(TEXT[999:])
    assert unpack(TEXT) == unpack(gzip.compress(TEXT)) == unpack(joined) == {"": TEXT}


def test_archives_inside_archives_are_opened(unpack):
    inner = {
        "x.gz": gzip.compress(TEXT),
        "y.tgz": gzip.compress(tarred({"z": b"z"})),
        "w.zip": zipped({"v": b"v"}),
    }
    assert unpack(zipped(inner)) == {"x.gz": TEXT, "y.tgz/z": b"z", "w.zip/v": b"v"}


def test_a_gzip_that_is_cut_off_or_fails_its_checksum_is_refused(unpack):
    assert "cut off" in unpack(gzip.compress(TEXT)[:-3])[""]
    assert "damaged" in unpack(flipped(gzip.compress(TEXT), -6))[""]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (flipped(gzip.compress(tarred(FILES) + bytes(200_000)), -6), "gzip file is damaged"),
        (tarred(FILES)[:60_000], "cut off"),
        (tarred(FILES)[: 512 + 100_352], "cut off"),
        (flipped(tarred(FILES), 512 + 100_352 + 5), "tar file is damaged"),
        (zipped(FILES)[:-30], "zip file is damaged"),
        (zipped({}), "no files"),
        (zipped({"[Content_Types].xml": b""}), "Save it as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_cannot_be_trusted_is_refused_whole(unpack, data, cause):
    with pytest.raises(RefusedFileError, match=cause):
        unpack(data)


def test_a_bad_member_does_not_stop_the_others(unpack):
    found = unpack(flipped(zipped(FILES | {"c.gz": b"\x1f\x8b rubbish"}, zipfile.ZIP_STORED), 90_000))
    assert found["deep/b.txt"] == b"second"
    assert "damaged" in found["a.txt"]
    assert "gzip" in found["c.gz"]


def test_a_zip_method_whose_memory_is_unbounded_is_refused(unpack):
    assert "Deflate" in unpack(zipped(FILES, zipfile.ZIP_BZIP2))["a.txt"]


@pytest.mark.slow
def test_a_gzip_that_expands_without_end_is_refused_early_and_in_bounded_memory(tmp_path):
    (tmp_path / "file").write_bytes(gzip.compress(bytes(8 << 20)) * 500)
    taken = 0
    tracemalloc.start()
    try:
        with pytest.raises(RefusedFileError, match="500 times"):
            for entry in entries(tmp_path / "file"):
                with entry.document.open() as stream:
                    for block in iter(lambda: stream.read(1 << 20), b""):
                        taken += len(block)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert taken < 400 << 20
    assert peak < 16 << 20


@pytest.mark.parametrize("reader", READERS, ids=lambda reader: reader.format)
def test_a_file_of_too_many_lines_is_refused_before_any_is_parsed(tmp_path, reader):
    (tmp_path / "file").write_bytes(gzip.compress(b"junk\n" * 2_000_000))
    (entry,) = entries(tmp_path / "file")
    unparsed = replace(reader, parse=lambda _: pytest.fail("it was parsed"))
    with pytest.raises(RefusedFileError, match="far more lines"):
        unparsed.read(entry.document)


def test_limits_hold_for_all_the_layers_of_a_file_together(unpack, monkeypatch):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    with pytest.raises(RefusedFileError, match="500 times"):
        unpack(zipped({"zeros": bytes(4 << 20)}))
    member = gzip.compress(bytes(900_000))
    with pytest.raises(RefusedFileError, match="500 times"):
        unpack(zipped({f"{number}.gz": member for number in range(40)}))


def test_too_many_members_or_layers_are_refused(unpack, monkeypatch):
    data = TEXT
    for _ in range(5):
        data = gzip.compress(data)
    with pytest.raises(RefusedFileError, match="nested"):
        unpack(data)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    for pack in (zipped, tarred):
        with pytest.raises(RefusedFileError, match="Split"):
            unpack(pack(FILES))


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files), mtime=0)])
@pytest.mark.slow
def test_a_mutated_archive_gives_its_members_or_a_refusal(unpack, pack):
    rng = random.Random(3)
    files = {"a.txt": TEXT[:200], "é" * 60: b"second"}
    whole = pack(files)
    for _ in range(400):
        index = rng.randrange(min(len(whole), 3000))
        try:
            found = unpack(rng.choice([whole[:index], flipped(whole, index)]))
        except RefusedFileError:
            continue
        if pack is not tarred:  # which has no checksum of contents
            assert all(
                isinstance(data, str) or data in files.values() for name, data in found.items() if name
            )


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"\xef\xbb\xbf\r\n", "empty"), (b"7z\xbc\xaf\x27", "7-Zip"), (b"Dear diary", "not recognised")],
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(data, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_log(data)


def test_each_log_in_an_archive_goes_to_its_own_reader(tmp_path):
    logs = {"a": "Pack 1 pick 1:\n--> Oak\n\n", "b": "DETAILED LOGS: DISABLED"}
    (tmp_path / "file").write_bytes(zipped(logs))
    tables = [{batch.table.name for batch in batches} for batches in read_logs(tmp_path / "file")]
    assert tables == [{"drafts", "spellings", "picks"}, {"notes"}]
