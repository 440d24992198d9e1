import datetime as dt
import re

import pytest

from pipeline.bots.drafts import DraftShape
from pipeline.errors import RefusedFileError
from tests.logs import NAMES, picks_in, random_pod, read_log
from tests.mtgo_log import mtgo_log

POD = random_pod(DraftShape(pack_size=15))
PICKS = picks_in(POD, 0)


def text(style="2016", row=0, set_code="GEN", pod=POD):
    return mtgo_log(pod, row, NAMES, set_code, style).replace("\r\n", "\n")


def block_span(log, index):
    return list(re.finditer(r"Pack \d pick \d+:\n(?:.+\n)+\n(?:Picked: .+\n\n)?", log))[index].span()


def with_block(log, index, change):
    start, end = block_span(log, index)
    return log[:start] + change(log[start:end]) + log[end:]


def without(*places):
    return {place: pick for place, pick in PICKS.items() if place not in places}


@pytest.mark.parametrize("style", ["2016", "2023"])
@pytest.mark.parametrize(("index", "place"), [(0, (1, 1)), (4, (1, 5)), (15, (2, 1)), (29, (2, 15))])
def test_a_missing_block_shifts_no_other_pick(style, index, place):
    log = read_log(with_block(text(style), index, lambda _: ""))
    assert log.picks() == without(place)
    assert log.shape() == POD.shape


@pytest.mark.parametrize("style", ["2016", "2023", "xmage"])
@pytest.mark.parametrize("index", [0, 7, 15, 44])
def test_a_block_written_twice_counts_once(style, index):
    log = read_log(with_block(text(style), index, lambda block: block * 2))
    assert len(log["drafts"]) == 1
    assert len(log["picks"]) == 45
    assert log.picks() == PICKS


def test_a_pack_written_before_its_pick_and_again_after_counts_once():
    log = with_block(text("draftmancer"), 0, lambda block: block.replace("--> ", "    ") + block)
    assert read_log(log).picks() == PICKS


def test_a_log_with_no_header_is_read():
    log = read_log(text()[text().index("Pack 1 pick 1:") :])
    assert log.picks() == PICKS
    assert log.shape() == POD.shape
    assert log.draft["drafted_at"] is None


def test_a_set_is_left_to_the_cards_when_a_round_has_no_banner():
    assert (
        read_log(text(set_code="AAA-AAA-BBB").replace("------ AAA ------", "", 1)).draft["set_code"] is None
    )


@pytest.mark.parametrize("has_second_header", [True, False])
def test_two_drafts_in_one_file_are_two_drafts(has_second_header):
    second = text(row=1, set_code="TWO")
    log = read_log(text() + (second if has_second_header else second[second.index("------") :]))
    assert [draft["set_code"] for draft in log["drafts"]] == ["GEN", "TWO"]
    assert [log.picks(0), log.picks(1)] == [PICKS, picks_in(POD, 1)]


def test_a_reconnect_with_its_empty_block_and_repeated_header_is_one_draft():
    header = text()[: text().index("------")]
    log = read_log(with_block(text(), 20, lambda _: "Pack 2 pick 16:\n\n" + header))
    assert len(log["drafts"]) == 1
    assert log.picks() == without((2, 6))


@pytest.mark.parametrize("style", ["2016", "2023", "dr4ft"])
def test_a_growing_log_never_shows_a_pick_that_the_whole_log_lacks(style):
    lines = text(style).splitlines(keepends=True)
    counts = []
    for end in [*range(1, 90), *range(190, 290)]:
        picks = read_log("".join(lines[:end])).picks()
        assert picks.items() <= PICKS.items()
        counts.append(len(picks))
    assert counts == sorted(counts)
    assert counts[0] == 0
    assert counts[-1] > 0


def test_a_picked_line_stands_in_for_a_missing_arrow():
    assert read_log(text("2023").replace("--> ", "    ")).picks() == PICKS


def test_a_log_with_packs_and_no_arrows_says_so():
    log = read_log(text().replace("--> ", "    "))
    assert not log["drafts"]
    assert "no picks" in log.notes


def test_an_unnumbered_block_that_lost_lines_is_set_aside_and_counted():
    log = read_log(with_block(text("2023"), 4, lambda block: re.sub(r"    .+\n", "", block, count=4)))
    assert log.picks() == without((1, 5))
    assert log["notes"][0]["rows_set_aside"] == 1


@pytest.mark.parametrize("listed", [0, 3, 8, 39])
def test_the_pod_size_comes_from_the_wheel_whatever_the_list_of_players_says(listed):
    players = "".join(f"    Name{n} [red deck]\n" for n in range(listed))
    log = re.sub(r"Players:\n(.+\n)+", f"Players:\n{players}", text(pod=random_pod(DraftShape(pod_size=4))))
    assert read_log(log).draft["pod_size"] == 4


def test_the_list_of_players_gives_the_pod_size_until_a_pack_wheels():
    assert read_log(text()[: block_span(text(), 2)[0]]).draft["pod_size"] == 8


def test_two_arrows_on_the_first_pick_alone_are_two_picks():
    log = "Pack 1 pick 1:\n--> A\n--> B\n    C\n    D\n\n"
    log += "Pack 1 pick 2:\n    E\n--> F\n\nPack 1 pick 3:\n--> G\n"
    assert read_log(log).picks() == {
        (1, 1): (["A"], list("ABCD")),
        (1, 2): (["B"], list("BCD")),
        (1, 3): (["F"], list("EF")),
        (1, 4): (["G"], ["G"]),
    }


@pytest.mark.parametrize(
    ("style", "banner", "file_name", "code"),
    [
        ("2016", "AAA-AAA-BBB", "log.txt", "AAA-AAA-BBB"),
        ("2016", "UZ", "log.txt", "UZ"),
        ("draftmancer", "Cube", "log.txt", "CUBE"),
        ("2023", "GEN", "A-B-2025.1.13-7671-27275695-GENGENGEN (1).txt", "GEN"),
        ("2023", "GEN", "Ann-2025.1.13-7671-27275695-AAAAAABBB.txt", "AAA-AAA-BBB"),
        ("2023", "Cube", "Ann-2025.1.13-7671-27275695-C03C03C03.txt", "C03"),
        ("2023", "Cube", "renamed.txt", "CUBE"),
        ("2023", "GEN", "renamed.txt", None),
    ],
)
def test_the_set_comes_from_the_banners_or_the_file_name(style, banner, file_name, code):
    assert read_log(text(style, set_code=banner), file_name).draft["set_code"] == code


@pytest.mark.parametrize(
    ("written", "file_name", "meant"),
    [
        ("8/14/16 6:29:40 PM", "", "2016-08-14 18:29:40"),
        ("8/4/2016 6:29:40 PM", "", "2016-08-04 18:29:40"),
        ("04/08/2016 6:29:40 p.m.", "", "2016-08-04 18:29:40"),
        ("04.08.2016 18:29:40", "", "2016-08-04 18:29:40"),
        ("4/8/2016 6:29:40 PM", "Ann-2016.8.4-1-GENGENGEN.txt", "2016-08-04 18:29:40"),
        ("2016/8/4 下午 06:29:40", "", "2016-08-04 18:29:40"),
        ("04-Aug-16 18:29:40", "", "2016-08-04 18:29:40"),
        ("20160804_182940", "", "2016-08-04 18:29:40"),
        ("Thu, 04 Aug 2016 18:29:40 GMT", "", "2016-08-04 18:29:40"),
        ("4 elokuuta", "Ann-2016.8.4-1-GENGENGEN.txt", "2016-08-04 00:00:00"),
        ("99/99/9999 soon", "", None),
    ],
)
def test_no_date_loses_the_draft(written, file_name, meant):
    log = read_log(re.sub("Time: .*", f"Time:    {written}", text()), file_name)
    assert log.picks() == PICKS
    assert log.draft["drafted_at"] == (meant and dt.datetime.fromisoformat(meant))


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.replace("    ", "\t"),
        lambda log: log.replace("    ", ""),
        lambda log: log.replace("\n", "  \n"),
        lambda log: log.replace("\n\n", "\n"),
        lambda log: "My draft, 3-0!\n\n" + log + "\nThanks for reading",
        lambda log: log.replace("pick 3:\n", "pick 3:\n12/13/2016 noise\n"),
    ],
)
def test_a_log_that_was_pasted_or_edited_gives_the_same_picks(change):
    assert read_log(change(text())).picks() == PICKS


@pytest.mark.parametrize("bot", ["Bot #", "Computer ", "Computer Player "])
def test_a_table_of_bots_is_a_draft_against_bots(bot):
    assert read_log(text()).draft["is_against_bots"] is False
    assert read_log(text().replace("    Drafter", f"    {bot}")).draft["is_against_bots"] is True


def test_only_an_event_that_names_one_table_is_a_pod():
    assert read_log(text()).draft["pod_id"] is None
    assert read_log(text("xmage")).draft["pod_id"] != read_log(text("xmage", row=1)).draft["pod_id"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("    " + "x" * 100_000, "line is longer"),
        ("    " + "x" * 300, "200 characters"),
        ("    Card\n" * 300, "250 cards"),
        ("".join(f"\nPack 1 pick 2:\n--> Card {n}\n" for n in range(2100)), "2,000 picks"),
        ("--> Oak\n\nPack 1 pick 1000:\n--> Ash\n", "250 picks from a pack"),
        ("--> Oak\n\nPack 100 pick 1:\n--> Ash\n", "99 packs"),
    ],
    ids=["line", "name", "pack", "draft", "pick number", "pack number"],
)
def test_a_log_past_a_limit_is_refused(body, cause):
    with pytest.raises(RefusedFileError, match=cause):
        read_log("Pack 1 pick 1:\n" + body)


def burn_draft(taken, burnt):
    """Three packs of 12, as dr4ft logs them: a block for each card taken, and no line end after the last."""
    lines = []
    for pack_number in (1, 2, 3):
        number = 0
        for size in range(12, 0, -taken - burnt):
            start = 50 * pack_number + 3 * size
            for gone in range(taken):
                number += 1
                first, *others = NAMES[start + gone : start + size]
                lines += ["", f"Pack {pack_number} pick {number}:", f"--> {first}"]
                lines += [f"    {name}" for name in others]
    return "\n".join(lines)


@pytest.mark.parametrize(("taken", "burnt"), [(1, 2), (1, 1), (2, 2)])
def test_a_burn_draft_is_read_to_its_last_pick(taken, burnt):
    log = read_log(burn_draft(taken, burnt))
    picks = 12 // (taken + burnt)
    assert list(log.picks()) == [(pack, pick + 1) for pack in (1, 2, 3) for pick in range(picks)]
    assert all(pack for _, pack in log.picks().values())
    assert log.draft["cards_per_pick"] == taken
    assert log.draft["cards_left"] == picks * burnt
    assert log.notes == ""


def test_a_burn_draft_that_is_cut_off_loses_only_its_last_pick():
    log = read_log(burn_draft(1, 2).rpartition("\n")[0])
    assert len(log["picks"]) == 11
    assert "cut off" in log.notes
