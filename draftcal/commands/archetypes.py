import json

from draftcal.options import HERE, HomeOption, OfflineOption, SetOption, home_at


def archetypes(set_code: SetOption, home: HomeOption = HERE, offline: OfflineOption = False) -> None:
    """Suggest second strategies within pairs, as lines for draftcal.toml."""
    from pipeline.release.published import published_ratings
    from pipeline.release.runs import Run

    place = home_at(home)
    record = Run.named(place, published_ratings(place, set_code).run_id).record
    if not record.suggested_archetypes:
        print("# No pair's pools fall into two clear kinds.")
    for each in record.suggested_archetypes:
        print(
            f"# {each.share:.0%} of {each.colors} pools; the split is {each.separation:.1f} times as clear as chance."
        )
        print(f"[sets.{_toml(set_code)}.archetypes.{_toml(f'{each.colors} {each.key_cards[0]}')}]")
        print(f"colors = {_toml(each.colors)}\nkey_cards = {_toml(each.key_cards)}\n")


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
