"""What differs between users' machines: settings files, proxies, read-only installs and Windows."""

import os
import sys
from unittest.mock import patch

import pytest
from numba.core.caching import CacheImpl

from flows.session import configure
from pipeline.bots.kernels import kernel
from pipeline.errors import DraftcalError
from pipeline.home import Home, folder_name

URL = "http://127.0.0.1:1/api"
FILES = {  # in Prefect's order
    ".env": "PREFECT_API_URL={}",
    "prefect.toml": 'api.url = "{}"',
    "pyproject.toml": 'tool.prefect.api.url = "{}"',
    "profiles.toml": 'active = "mine"\nprofiles.mine.PREFECT_API_URL = "{}"',
}


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ, {"PREFECT_HOME": str(tmp_path)}, clear=True):
        yield


@pytest.mark.parametrize("first", range(len(FILES)))
def test_the_prefect_server_is_that_of_the_first_file_that_names_one(tmp_path, first):
    for name, text in list(FILES.items())[first:]:
        (tmp_path / name).write_text(text.format(f"{URL}/{name}"))
    configure(Home(tmp_path))
    assert os.environ["PREFECT_API_URL"] == f"{URL}/{list(FILES)[first]}"


def test_the_systems_proxy_outlives_no_proxy(monkeypatch, tmp_path):
    monkeypatch.setattr(
        "flows.session.getproxies", lambda: {"https": "127.0.0.1:3", "all": "socks://127.0.0.1:4"}
    )
    configure(Home(tmp_path))
    found = [os.environ[f"{kind}_proxy"] for kind in ("https", "all", "no")]
    assert found == ["http://127.0.0.1:3", "socks5://127.0.0.1:4", "127.0.0.1"]


def test_a_proxy_that_cannot_be_used_is_named(tmp_path):
    os.environ["ALL_PROXY"] = "socks4://127.0.0.1:4"
    with pytest.raises(DraftcalError, match=r"socks4 proxy.*ALL_PROXY"):
        configure(Home(tmp_path))


def test_a_kernel_runs_with_nowhere_to_cache_it(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(2) == 3


@pytest.mark.parametrize(("platform", "name"), [("win32", "%43ON"), ("linux", "CON")])
def test_no_folder_has_the_name_of_a_windows_device(monkeypatch, platform, name):
    monkeypatch.setattr(sys, "platform", platform)
    assert folder_name("CON") == name
    assert folder_name("CONE") == "CONE"
