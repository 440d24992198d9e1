"""The credit to show with a set's ratings: each source of their data, under that source's own terms."""

import re
from collections.abc import Iterable

DATASETS = "Data from 17Lands' public datasets (17lands.com), CC BY 4.0."
CARD_TABLE = (
    "Figures from a 17Lands card table (17lands.com), which has no open licence, "
    "so check 17Lands' terms before you share these ratings."
)
NO_ENDORSEMENT = "17Lands does not endorse these ratings."
GENERATED = "The demo's cards, drafters and drafts are all generated. They say nothing about real Magic."


def credit_for(
    *,
    has_datasets: bool = False,
    has_card_table: bool = False,
    is_generated: bool = False,
    inherited: Iterable[str] = (),
) -> str:
    """Write the credit of ratings, each sentence once. It is empty if no source asks for one.

    `has_datasets` is for 17Lands' draft and game files, and `has_card_table` for any figures from its site.
    `inherited` holds the credits of whatever else the ratings rest on, such as another set's weights.
    """
    if is_generated:
        return GENERATED
    sentences = []
    if has_datasets:
        sentences += [DATASETS, NO_ENDORSEMENT]
    if has_card_table:
        sentences += [CARD_TABLE, NO_ENDORSEMENT]
    for credit in inherited:
        if credit != GENERATED:  # which would deny that the other sources are real
            sentences += re.split(r"(?<=\.) ", credit)
    distinct = dict.fromkeys(filter(None, sentences))
    return " ".join(sorted(distinct, key=lambda sentence: sentence == NO_ENDORSEMENT))
