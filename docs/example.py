"""A tour of the Python API. Give it a folder with one set's logs and its card file, and a folder to work in:

python example.py LOGS HOME
"""

import sys

import draftcal

logs, home = sys.argv[1:]

# Load the logs, and calibrate the set.
project = draftcal.Project(home)
print(project.ingest(logs).summary)
set_code = project.sql("SELECT set_code FROM sets ORDER BY drafts DESC").item(0, 0)
project.calibrate(set_code)

# Which cards do people take earliest?
print(project.sql("SELECT card, apn FROM card_stats WHERE times_picked >= 30 ORDER BY apn LIMIT 5"))

# Ask the bot about the sixth pick of a real draft.
picks = project.sql("FROM picks WHERE set_code = ? ORDER BY draft_id, pack_number, pick_number", [set_code])
bot = project.bot(set_code)
print(bot.score(picks["pack"][5], pool=picks["card"][:5]).sort("chance", descending=True))

# Draft a hundred pods of bots.
print(project.simulate(set_code, pods=100, seed=1))

# The same steps with no home, on tables in memory.
cards = project.sql("FROM cards WHERE set_code = ?", [set_code])
fitted = draftcal.fit(picks, cards, model="core")
calibrated = draftcal.calibrate(fitted, picks, pods=2000)
drafted = draftcal.simulate(calibrated, pods=100)
print(drafted.group_by("card").mean().sort("pick_number").select("card", "pick_number").head(5))
