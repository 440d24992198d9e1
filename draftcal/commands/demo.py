import typer

from draftcal.options import HERE, HomeOption, OfflineOption, home_at


def demo(context: typer.Context, home: HomeOption = HERE, offline: OfflineOption = False) -> None:
    """Run the nightly flow on a generated set, with no network.

    It works in a new folder, draftcal-demo, or in the one that --home names if that is empty.
    """
    from flows.launch import run_once
    from pipeline.release.lock import locked
    from pipeline.stages.demo import closing_words, demo_home, generate, mark

    source = context.get_parameter_source("home")
    place = demo_home(home_at(home).root, may_use_root=source is not None and source.name == "COMMANDLINE")
    mark(place)
    with locked(place):
        generate(place)
        run_once(place, is_local=True, offline=True)
    print(f"\n{closing_words(place)}")
