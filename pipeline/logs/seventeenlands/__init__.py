"""17Lands' public draft and game files.

Both are very wide CSVs of mostly zeros: a few text columns, then counts for every card. `wide` cuts a file
into chunks, which `scanner` or `strict` turns into sparse `Cells`; `drafts` and `games` give those meaning.
"""

from pipeline.logs.schema import Reader
from pipeline.logs.seventeenlands import drafts, games

DRAFT_READER = Reader("17lands-drafts", 1, drafts.KIND.recognises, drafts.read)
GAME_READER = Reader("17lands-games", 1, games.KIND.recognises, games.read)
