"""Makes a small home with a released draftcal, and records what that release answers.

Run it in a checkout of the release, and commit the archive under the release's commit:

    PYTHONPATH=. python PATH/TO/make_home.py PATH/TO/tests/released/COMMIT.tar.xz
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from pipeline.demo.files import write_logs
from pipeline.demo.world import invent_world

SETTINGS = '[calibration]\npods = 300\n\n[release]\nexports = ["forge"]\n'
OVERRIDES = (
    '\n[sets.DEMO]\ncards."Brass Compass".nudge = 1.5\ncards."Brass Kettle".pin = -2\npairs.WU.nudge = 0.3\n'
)
TABLES = (
    "cards drafts picks sets cohort source_files card_stats pair_values pair_shares source_comparison ratings "
    "rating_history runs gates checks live_runs run_rounds run_traits"
)
QUERIES = [
    *(f"FROM {table}" for table in TABLES.split()),
    "FROM card_stats_for(min_games := 100, min_win_rate := 0.6, last_days := 14)",
]


def draftcal(home, *arguments):
    command = [sys.executable, "-m", "draftcal", *map(str, arguments), "--offline", "--home", home]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def make(folder):
    home = folder / "home"
    world = invent_world(per_color=12)
    raw = home / "data" / "raw"
    review = folder / "review.csv"
    write_logs(raw, world, skilled=150, crowd=30, mtgo=2)
    grades = zip(world.names, world.crowd.ratings.rating, strict=True)
    review.write_text("Name,Grade\n" + "".join(f"{name},{grade:.1f}\n" for name, grade in grades))
    (home / "draftcal.toml").write_text(SETTINGS)
    draftcal(home, "ingest")
    draftcal(home, "calibrate", "--set", "DEMO", "--prior", review)

    write_logs(raw, world, skilled=60, crowd=0, mtgo=0, seed=1)
    (home / "draftcal.toml").write_text(SETTINGS + OVERRIDES)
    draftcal(home, "ingest")
    draftcal(home, "calibrate", "--set", "DEMO")

    names = world.names
    question = ["--set", "DEMO", "--json", "--pack", "Brass Compass", *names[:9], "--pool", *names[20:26]]
    calls = [
        *(["sql", query, "--format", "json"] for query in QUERIES),
        ["explain", *question],
        ["explain", *question, "--seen", *names[30:40], "--pod", "field", "--personality", "7"],
    ]
    answers = [{"arguments": call, "answer": json.loads(draftcal(home, *call))} for call in calls]
    (folder / "answers.json").write_text(json.dumps(answers))


def anonymous(member):
    member.uid = 0
    member.gid = 0
    member.uname = ""
    member.gname = ""
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz", preset=9) as archive:
        make(Path(scratch))
        for name in ("home", "answers.json"):
            archive.add(Path(scratch, name), name, filter=anonymous)
