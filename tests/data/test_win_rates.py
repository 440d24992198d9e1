import polars as pl
import pytest

from tests.warehouses import Warehouse


def test_win_rates_equal_a_plain_count_of_the_game_file(real_data, tmp_path):
    path = real_data / "logs" / "17lands" / "WOE-games.csv.gz"
    warehouse = Warehouse(tmp_path)
    warehouse.ingest(path)
    with warehouse.release() as release:
        cards = release.execute("SELECT card, [games_in_hand, gih_wr] FROM card_win_rates WHERE gih_wr >= 0")
        cards = dict(cards.fetchall())
        pairs = dict(release.execute("SELECT pair, game_win_rate FROM pair_win_rates").fetchall())

    games = pl.read_csv(path, infer_schema_length=None)
    names = [column.removeprefix("deck_") for column in games.columns if column.startswith("deck_")]
    in_hand = {name: games[f"opening_hand_{name}"] + games[f"drawn_{name}"] for name in names}
    assert cards == {
        name: pytest.approx([copies.sum(), (copies * games["won"]).sum() / copies.sum()])
        for name, copies in in_hand.items()
        if copies.sum()
    }
    by_colors = games.group_by("main_colors").agg(pl.col("won").mean()).rows()
    assert pairs == pytest.approx({colors: rate for colors, rate in by_colors if len(colors) == 2})
