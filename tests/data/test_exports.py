import gzip
import json

import httpx
import pytest

from pipeline.exports.format import format_named
from pipeline.exports.ordering import blunder_rate
from pipeline.home import Home
from pipeline.play.grade import grade_file, live_calibrator
from pipeline.settings import Settings
from tests.conftest import run_draftcal
from tests.servers import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(real_data, tmp_path_factory):
    """An export takes little from our own bot, so a plain one is calibrated. Exports get the default pods."""
    home = Home(tmp_path_factory.mktemp("dsk"))
    quick = "model = 'core'\npods = 1000\nfield_pod = false\npersonalities = false"
    home.settings_file.write_text(f"[calibration]\n{quick}\n")
    run_draftcal("ingest", real_data / "dsk", home=home.root)
    run_draftcal("calibrate", "--set", "DSK", home=home.root)
    return home


@pytest.fixture(scope="module")
def calibrator(home):
    return live_calibrator(home, Settings(), "DSK", "skilled")


@pytest.mark.parametrize(
    ("name", "largest_error", "shipped"),
    [
        ("forge", 0.65, ["forge-dsk.rnk"]),
        ("xmage", 0.8, []),
        ("xmage-next", 0.85, ["xmage-dsk.csv"]),
        ("draftmancer", 0.55, []),
    ],
)
@pytest.mark.long
def test_dsk_exports_beat_apn_order_and_the_shipped_files(
    calibrator, real_data, name, largest_error, shipped
):
    format_ = format_named(name)
    graded = calibrator.grade(format_, calibrator.calibrated(format_))
    rivals = [grade_file(calibrator, format_, real_data / "ratings" / file) for file in shipped]
    ours = graded.metrics
    assert graded.parsed.unrated == {}
    assert graded.parsed.unmatched == ()
    assert ours.training_error <= largest_error
    assert ours.holdout_error <= 0.95
    humans = calibrator.baseline
    assert ours.blunder_rate <= blunder_rate(humans.sample.picks, humans.sample, humans.apn)
    for rival in (calibrator.grade(format_, calibrator.in_apn_order(format_)), *rivals):
        assert ours.holdout_error < rival.metrics.holdout_error - 0.1
        assert ours.top1 > rival.metrics.top1 - 0.01


def test_the_server_answers_every_request_that_draftmancer_sent(home, real_data, tmp_path):
    token = "ab+c/d=="
    with (
        gzip.open(real_data / "simulators" / "draftmancer-requests.jsonl.gz") as lines,
        serving(home, tmp_path / "log", token=token) as address,
        httpx.Client(trust_env=False, timeout=60) as client,
    ):
        assert client.get(f"{address}//version").json() == {"models": ["dsk", "dsk-easy", "dsk-hard"]}
        bodies = list(lines)
        url = f"{address}//draft?auth_token={token}&model_type=dsk"
        replies = [client.post(url, content=body).raise_for_status().json() for body in bodies]
    assert len(bodies) == 315
    for body, reply in zip(bodies, replies, strict=True):
        assert reply["success"]
        assert min(reply["scores"]) > 0
        assert len(reply["scores"]) == len(json.loads(body)["drafterState"]["cardsInPack"])
