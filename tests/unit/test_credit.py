"""Each source is credited under its own terms."""

from pipeline.credit import CARD_TABLE, DATASETS, GENERATED, NO_ENDORSEMENT, credit_for


def test_only_the_public_datasets_are_credited_as_cc_by():
    assert "CC BY 4.0" in credit_for(has_datasets=True)
    assert "CC BY" not in credit_for(has_card_table=True)
    assert credit_for() == ""


def test_inherited_credits_are_kept_with_each_sentence_once():
    donors = [credit_for(has_card_table=True), credit_for(has_datasets=True), ""]
    assert credit_for(has_datasets=True, inherited=donors) == f"{DATASETS} {CARD_TABLE} {NO_ENDORSEMENT}"


def test_generated_data_is_credited_to_nobody_and_makes_no_other_set_generated():
    assert credit_for(has_datasets=True, is_generated=True) == GENERATED
    assert credit_for(inherited=[GENERATED]) == ""
