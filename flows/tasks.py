"""The steps, as Prefect tasks. None is cached: each step knows for itself when it has nothing to do."""

import re

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from pipeline.home import Home
from pipeline.stages import fetch, refit
from pipeline.stages import ingest as loading
from pipeline.stages import publish as publishing

step = task(cache_policy=NO_CACHE, persist_result=False)

download = step(fetch.fetch_sets).with_options(name="download")  # its requests have their own retries
download_cards = step(fetch.fetch_unknown_cards).with_options(name="download-cards")
read_files = step(loading.read_files).with_options(name="read-files", retries=1)
ingest = step(loading.ingest)
plan = step(refit.plan).with_options(task_run_name="plan {set_code}")
calibrate = step(refit.fit).with_options(name="calibrate", task_run_name="calibrate {job.set_code}")
check = step(refit.adopt).with_options(name="check", task_run_name="check {run_id}")
publish = step(publishing.publish)


@step
def report(home: Home) -> None:
    """Each live set's summary, as an artifact."""
    for set_code, markdown in publishing.markdown_summaries(home).items():
        key = "draftcal-" + re.sub("[^a-z0-9]+", "-", set_code.lower())
        create_markdown_artifact(markdown, key, "The set's live ratings, and how they were checked.")
