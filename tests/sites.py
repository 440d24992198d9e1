"""Sites of invented sets, and a static host for them."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import duckdb

from pipeline.home import SITE, folder_name
from pipeline.ratings_file import write_boosters, write_ratings
from pipeline.report.site import write_site


def site_of(release, *sets):
    """Write a release with a site. Each of `sets` is a RatedSet and its Boosters."""
    with duckdb.connect() as database:
        database.execute("CREATE TABLE live_runs (set_code VARCHAR, run_id VARCHAR)")
        for rated, boosters in sets:
            published = release / folder_name(rated.set_code)
            published.mkdir(parents=True)
            write_ratings(published / "ratings.json", rated)
            write_boosters(published / "boosters.npz", boosters)
            database.execute("INSERT INTO live_runs VALUES (?, ?)", [rated.set_code, rated.run_id])
        database.execute(
            "CREATE VIEW runs AS SELECT *, DATE '2030-01-02' AS finished_at, 'No drafts.' AS cohort FROM live_runs"
        )
        assert write_site(release, database) == []
    return release / SITE


def listed_sets(site):
    return json.loads((site / "index.json").read_bytes())["sets"]


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")  # two releases of a test can have the same second
        super().end_headers()


@contextmanager
def hosted(folder):
    """The address of a static server for the folder, on a free loopback port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
