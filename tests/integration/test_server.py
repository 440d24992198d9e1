import json
import shutil
import socket
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pytest

from draftcal.server.app import MAX_BODY
from draftcal.server.draftmancer import BARRED, DrafterState, pick_scores
from draftcal.server.listen import is_loopback, run_server
from draftcal.server.store import BotStore, ServedSet
from pipeline.atomic import swap_link
from pipeline.bots.scorer import PickScorer, PickState
from pipeline.errors import DraftcalError, NotPublishedError, UsageError
from pipeline.home import Home
from pipeline.release.published import published_pods
from tests.conftest import run_draftcal
from tests.homes import SET, copy_home, live_run, update
from tests.servers import Session, gap_to_target, serving, wait_until

pytestmark = pytest.mark.slow

TOKEN = "a+token/that&no%41log%may=hold="
DRAFT = "/draft?model_type=demo"


@pytest.fixture(scope="module")
def home(calibrated_home, tmp_path_factory):
    """Two releases. The second has personalities."""
    home = copy_home(calibrated_home, tmp_path_factory.mktemp("served"))
    home.settings_file.write_text(
        "[calibration]\npods = 1500\nfield_pod = false\n[personalities.green]\nforces = 'G'\n"
    )
    assert update(home).outcome == "published"
    return home


@pytest.fixture(scope="module")
def log_file(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "server.log"


@pytest.fixture(scope="module")
def stranger(home, log_file):
    with (
        serving(home, log_file, "--access-log", token=TOKEN) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client(stranger):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=stranger.base_url, headers=headers, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def served(home):
    return ServedSet(home.published(SET) / "ratings.json", None, {})


def new_session(home, seed=0):
    rated, boosters = published_pods(home, SET)
    return Session(rated.cards, boosters, seed)


def scores_of(served, request, **changes):
    return pick_scores(served, "skilled", "normal", DrafterState(**request["drafterState"] | changes))


def play(served, session, turns=None):
    while not session.is_over and session.turn != turns:
        session.take([scores_of(served, request) for request in session.requests()])
    return session


def test_a_server_process_carries_a_whole_draft_of_eight_seats(home, stranger, served):
    base = str(stranger.base_url).rstrip("/")  # Draftmancer's default address gives two slashes
    assert stranger.get(f"{base}//version").json() == {"models": ["demo", "demo-easy", "demo-hard"]}
    session = new_session(home)
    url = f"{base}//draft?auth_token={TOKEN}&model_type=demo"  # it escapes nothing
    while not session.is_over:
        replies = [stranger.post(url, json=r).json() for r in session.requests()]
        assert all(reply.keys() == {"success", "scores"} and reply["success"] for reply in replies)
        session.take([reply["scores"] for reply in replies])
    assert [len(pool) for pool in session.picked] == [42] * 8
    assert session.picked == play(served, new_session(home)).picked


def test_each_difficulty_is_a_model_with_scores_of_its_own(home, client):
    request = new_session(home).requests()[0]
    replies = [client.post(DRAFT + level, json=request) for level in ("", "-easy", "-hard", "-brutal")]
    assert [reply.is_success for reply in replies] == [True, True, True, False]
    assert len({tuple(reply.json()["scores"]) for reply in replies[:3]}) == 3


@pytest.mark.long
def test_pods_that_take_the_top_score_match_the_target_apn(home, served):
    rated, boosters = published_pods(home, SET)
    sessions = [play(served, Session(rated.cards, boosters, seed)) for seed in range(40)]
    _, noise_ratio = gap_to_target(home, rated, sessions)
    assert noise_ratio < 1.3


def test_the_top_score_falls_on_each_card_as_often_as_the_bot_would_take_it(home, served, monkeypatch):
    request = play(served, new_session(home), turns=6).requests()[0]
    asked = []
    score = PickScorer.score
    monkeypatch.setattr(PickScorer, "score", lambda *args: asked.append(score(*args)) or asked[-1])
    picks = [np.argmax(scores_of(served, request, seed=seed)) for seed in range(1500)]
    assert asked[0].probabilities.max() < 0.9
    assert np.bincount(picks, minlength=8) / 1500 == pytest.approx(asked[0].probabilities, abs=0.04)


def test_each_bot_keeps_one_personality_and_remembers_the_packs_that_it_saw(home, served, monkeypatch):
    asked = []
    score = PickScorer.score
    monkeypatch.setattr(PickScorer, "score", lambda self, now: asked.append(now) or score(self, now))
    play(served, new_session(home))
    seats = [asked[seat::8] for seat in range(8)]
    assert [len({tuple(turn.personality) for turn in turns}) for turns in seats] == [1] * 8
    assert len({tuple(turns[0].personality) for turns in seats}) == 8
    assert seats[0][-1].seen == [turn.pack for turn in seats[0][:-1]]


def test_an_unknown_card_scores_0_and_a_barred_one_just_above(served):
    ids = {card.name: card.oracle_id for card in served.rated.cards}
    pack = [ids["Brass Kettle"].upper(), "not an id", ids["Plains"]]
    spell, unknown, basic = scores_of(served, {"drafterState": {"cardsInPack": pack, "picked": ["nor this"]}})
    assert spell > basic
    assert basic == BARRED
    assert basic > unknown
    assert unknown == 0


@pytest.mark.parametrize("shape", [{"numPicks": 15}, {"numPicks": 1, "numPacks": 1}, {"numPacks": 6}])
def test_a_session_with_other_packs_is_still_served(home, served, shape):
    scores = scores_of(served, play(served, new_session(home), turns=3).requests()[0], **shape)
    assert len(scores) == 11
    assert all(0 < score < 1000 for score in scores)


def test_the_plain_route_gives_the_bots_scores_and_terms_that_add_up(client, served):
    names = [card.name for card in served.rated.cards]
    bot = served.rated.bot()
    question = {"set": "demo", "pack": [name.lower() for name in names[:30:3]], "pool": names[40:42]}
    reply = client.post("/scores", json=question | {"seen": [names[35:45]], "personality": 7}).json()
    advice = PickScorer(bot, served.rated.shape).score(
        PickState(range(0, 30, 3), [40, 41], [range(35, 45)], bot.population.seeded(7))
    )
    assert [card["card"] for card in reply["cards"]] == names[:30:3]
    assert [card["score"] for card in reply["cards"]] == pytest.approx(advice.scores)
    assert [sum(card["terms"].values()) for card in reply["cards"]] == pytest.approx(advice.scores, abs=1e-4)
    assert reply["best"] == names[3 * advice.best]
    forcing = client.post("/scores", json=question | {"personality": "green"}).json()["strategies"]
    assert sum(chance for pair, chance in forcing.items() if "G" in pair) > 0.99


def test_the_plain_route_and_explain_agree_when_a_seen_pack_lacks_the_card_taken(client, served, home):
    names = [card.name for card in served.rated.cards]
    pack = names[:30:3]
    pool = names[60:61]
    seen = names[35:45]
    reply = client.post("/scores", json={"set": SET, "pack": pack, "pool": pool, "seen": [seen]}).json()
    words = ["--pack", *pack, "--pool", *pool, "--seen", *seen]
    explained = json.loads(run_draftcal("explain", "--set", SET, "--json", *words, home=home.root).stdout)
    assert {c["card"]: c["score"] for c in reply["cards"]} == {
        c["card"]: c["score"] for c in explained["cards"]
    }


def test_ratings_json_is_served_with_an_etag(client, stranger, home):
    route = "/sets/demo/ratings.json"
    first = client.get(route)
    assert first.content == (home.published(SET) / "ratings.json").read_bytes()
    again = client.get(route, headers={"If-None-Match": f'"other", W/{first.headers["ETag"]}'})
    assert again.status_code == 304
    assert again.content == b""
    assert again.headers["ETag"] == first.headers["ETag"]
    assert client.get(route, headers={"If-None-Match": '"other"'}).status_code == 200
    assert client.get("/sets/demi/ratings.json").status_code == 404
    assert stranger.get(route).status_code == 401


def test_the_site_is_served_and_nothing_else_of_the_release(client, home):
    site = home.current / "site"
    for path in site.rglob("*.*"):
        assert client.get(f"/site/{path.relative_to(site)}").content == path.read_bytes()
    module = client.get("/site/draftcal.js")
    assert module.headers["Content-Type"].startswith("text/javascript")
    assert client.get(module.url, headers={"If-None-Match": module.headers["ETag"]}).status_code == 304
    assert client.get("/", follow_redirects=True).content == (site / "index.html").read_bytes()
    for path in ("%2E%2E/draftcal.duckdb", "DEMO/%2E%2E/%2E%2E/manifest.json", "DEMO", "%00"):
        assert client.get(f"/site/{path}").status_code == 404


def test_a_browser_that_showed_the_token_once_may_see_the_site_and_no_other_route(stranger):
    with httpx.Client(base_url=stranger.base_url, trust_env=False, follow_redirects=True) as browser:
        assert browser.get("/site/index.html").status_code == 401
        assert browser.get("/site/index.html", headers={"Cookie": "draftcal_site=guess"}).status_code == 401
        assert browser.get("/", params={"auth_token": TOKEN}).status_code == 200
        assert browser.get("/site/DEMO/draft.html").status_code == 200
        assert browser.get("/health").status_code == 401
        assert TOKEN not in browser.cookies["draftcal_site"]


@pytest.mark.long
def test_stalled_requests_are_dropped_and_an_idle_connection_is_kept(stranger):
    head = f"POST /scores?auth_token={TOKEN} HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n".encode()
    version = b"GET /version HTTP/1.1\r\nHost: x\r\n\r\n"
    with ExitStack() as stack:
        idle, *stalled = (
            stack.enter_context(socket.create_connection(("127.0.0.1", stranger.base_url.port), 90))
            for _ in range(4)
        )
        for connection, sent in zip((idle, *stalled), (version, b"", head[:30], head + b"{"), strict=True):
            connection.sendall(sent)
        for connection in stalled:
            with suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert b"models" in idle.recv(9999)
        idle.sendall(version)
        assert idle.recv(9999).startswith(b"HTTP/1.1 200")


def test_health_and_the_openapi_docs_tell_what_is_served(client, home):
    health = client.get("/health").json()
    assert health["status"] == "ok"
    assert health["sets"] == {SET: live_run(home)}
    assert set(client.get("/openapi.json").json()["paths"]) == {
        "/version",
        "/draft",
        "/scores",
        "/health",
        "/sets/{code}/ratings.json",
        "/site/{path}",
    }
    assert "/openapi.json" in client.get("/docs").text


def state(**fields):
    return json.dumps({"drafterState": {"cardsInPack": ["x"], "picked": []} | fields})


def question(**fields):
    return json.dumps({"set": "DEMO", "pack": ["Plains"]} | fields)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        (DRAFT, "{", 400, "not valid JSON"),
        (DRAFT, b'"\xff"', 400, "not UTF-8"),
        (DRAFT, "[" * 100_000, 400, "nested too deeply"),
        (DRAFT, " " * (MAX_BODY + 1), 413, "larger than"),
        (DRAFT, [b" " * MAX_BODY, b" "], 413, "larger than"),  # in chunks, with no length announced
        (DRAFT, "", 422, "body"),
        (DRAFT, "{}", 422, "drafterState"),
        (DRAFT, state(cardsInPack=[]), 422, "cardsInPack"),
        (DRAFT, state(cardsInPack=["x"] * 101), 422, "at most 100"),
        (DRAFT, state(picked=[1]), 422, "picked.0"),
        (DRAFT, state(seed=-1), 422, "seed"),
        (DRAFT, state(seed=float("nan")), 422, "seed"),
        ("/draft", state(), 422, "model_type"),
        ("/draft?model_type=xyz", state(), 404, "Sets served: DEMO"),
        ("/scores", question(pack=["Plans"]), 422, "Plains"),
        ("/scores", question(pack=["\ud800"]), 422, "pack.0"),
        ("/scores", question(seen=[["Plains"]]), 422, "but the pool has"),
        ("/scores", question(personality="gren"), 422, "Did you mean 'green'"),
        ("/scores", question(personality=-1), 422, "whole number"),
        ("/scores", question(pod="field"), 422, "field_pod"),
        ("/scores", question(pol=[]), 422, "pol"),
        ("/health", "{}", 405, "The routes are"),
        ("/pick", "{}", 404, "The routes are"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_cause(client, path, body, status, cause):
    response = client.post(path, content=body)
    assert response.status_code == status
    assert response.json()["success"] is False
    assert cause in response.json()["error"]


@pytest.mark.parametrize("path", ["/health", "/docs", "/openapi.json", "/scores", "/draft"])
def test_every_route_but_version_needs_the_token(stranger, path):
    for token in (None, "", TOKEN[:-1], "é"):
        assert stranger.post(path, params={} if token is None else {"auth_token": token}).status_code == 401
    for token in (TOKEN[:-1], TOKEN + "x", TOKEN.replace("+", "%20"), TOKEN.partition("&")[0]):
        assert stranger.post(f"{path}?auth_token={token}&model_type=demo").status_code == 401
    assert stranger.post(path, params={"auth_token": TOKEN}).status_code != 401
    assert stranger.post(f"{path}?auth_token={TOKEN}").status_code != 401


def test_the_first_pick_that_is_refused_for_its_token_is_logged(stranger, log_file):
    assert [stranger.post(f"{DRAFT}&auth_token=testing").status_code for _ in range(2)] == [401, 401]
    assert log_file.read_text().count("DRAFTMANCER_AI_AUTH_TOKEN") == 1


def test_a_token_that_draftmancer_cannot_send_gives_a_warning(tmp_path):
    result = run_draftcal("serve", "--port", "0", "--token", "a#b", home=tmp_path, check=False)
    assert "Draftmancer cannot send a token with #" in result.stderr


def test_the_token_reaches_no_log(stranger, log_file):
    stranger.post("/draft", params={"auth_token": TOKEN, "model_type": TOKEN}, content=state())
    stranger.post("/scores", params={"auth_token": TOKEN}, content="{")
    stranger.get("/health", params={"token": TOKEN})
    stranger.get(f"/draft&auth_token={TOKEN}")
    stranger.get(f"/health?auth_token={TOKEN}", headers={"Connection": "Upgrade", "Upgrade": "websocket"})
    log = log_file.read_text()
    assert all(line in log for line in ("POST /draft 404", "POST /scores 400", "GET (other path) 401"))
    assert "hold" not in log


def test_any_address_but_loopback_needs_a_token(tmp_path):
    assert all(map(is_loopback, ("127.0.0.1", "::1", "localhost")))
    assert not any(map(is_loopback, ("0.0.0.0", "::", "", "localhost.invalid")))
    with pytest.raises(UsageError, match="DRAFTCAL_TOKEN"):  # and with no ratings, it could never listen
        run_server(Home(tmp_path), "skilled", "0.0.0.0", 0, None, False)


def test_a_server_that_cannot_start_says_why(home, stranger, tmp_path):
    with pytest.raises(NotPublishedError, match="no ratings to serve"):
        run_server(Home(tmp_path), "skilled", "127.0.0.1", 0, None, False)
    with pytest.raises(DraftcalError, match="another --port"):
        run_server(home, "skilled", "127.0.0.1", stranger.base_url.port, None, False)


def test_a_new_release_is_picked_up_and_a_broken_one_is_not_with_no_failed_request(home, tmp_path):
    request = new_session(home).requests()[0]
    home = copy_home(home, tmp_path / "home")
    with (
        serving(home, tmp_path / "log") as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):

        def scores():
            return client.post(DRAFT, json=request).raise_for_status().json()["scores"]

        def health():
            return client.get("/health").json()

        before = scores()
        run_draftcal("rollback", home=home.root)
        wait_until(lambda: scores() != before)
        after = scores()
        runs = {SET: live_run(home)}
        assert health()["status"] == "ok"
        assert health()["sets"] == runs

        broken = shutil.copytree(home.current, home.releases / "broken")
        (broken / SET / "ratings.json").write_text('{"format_version": 1, "set_')
        swap_link(home.current, broken)
        wait_until(lambda: scores() and health()["status"] == "degraded")
        assert scores() == after
        assert health()["sets"] == runs
        assert "is damaged" in health()["problems"][0]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda release: edit(release / SET / "ratings.json", format_version=2), "Upgrade draftcal"),
        (lambda release: edit(release / SET / "ratings.json", bots={}), "DEMO was not loaded"),
        (lambda release: edit(release / SET / "ratings.json", cards=[]), "is damaged"),
        (lambda release: shutil.rmtree(release / SET), "DEMO was not loaded"),
        (shutil.rmtree, "does not lead to a whole release"),
    ],
)
def test_the_old_ratings_are_served_until_a_broken_release_is_mended(own_home, damage, problem):
    store = BotStore(own_home, "skilled", {})
    sound = own_home.current.resolve()
    store.refresh()
    old = store.release.sets
    broken = shutil.copytree(sound, own_home.releases / "broken")
    swap_link(own_home.current, broken)
    damage(broken)
    store.refresh()
    assert old != {}
    assert store.release.sets == old
    assert problem in store.release.problems[0]
    swap_link(own_home.current, sound)
    store.refresh()
    assert store.release.problems == ()
