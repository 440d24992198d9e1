import re
import tomllib
from pathlib import Path

import pytest

from pipeline.settings import Section, Settings

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def settings_in(page):
    return re.findall(r"```toml\n(.*?)```", text(page), re.DOTALL)


def test_the_settings_page_shows_every_key_with_its_default():
    (block,) = settings_in("settings.md")
    assert Settings.model_validate(tomllib.loads(block)) == Settings()
    tables = [table for _, table in Settings() if isinstance(table, Section)]
    keys = {key for table in tables for key in type(table).model_fields}
    assert keys == set(re.findall(r"^(?:# )?(\w+) =", block, re.MULTILINE))


@pytest.mark.parametrize("block", [block for page in PAGES for block in settings_in(page)])
def test_examples_of_settings_are_valid(block):
    assert Settings.model_validate(tomllib.loads(block)).model_fields_set


def test_every_link_leads_somewhere():
    for page, path in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
            linked = path.parent / (target or page)
            assert linked.exists(), f"{page} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", text(linked.name).lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"docs/{page}" not in text("README.md")] == ["README.md"]
