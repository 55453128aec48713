"""Every limit on input, each with its reason."""

KIB = 1024
MIB = 1024 * KIB

# Set by the Agent Skills format; hosts skip a skill that passes them.
NAME_LENGTH = 64
DESCRIPTION_LENGTH = 1024
# Set by that format too, but only some hosts enforce it.
COMPATIBILITY_LENGTH = 500

# A note is repeated in a record, on a page and in every user's terminal.
NOTE_LENGTH = 4_000

# An attachment is a report, which stays in git for good.
ATTACHMENTS = 8
ATTACHMENT_BYTES = 4 * MIB

# The further secrets of a file are one finding: a dump would bury every other error.
SECRETS_LISTED = 10

# Well above the largest skill seen in public repositories: 1,104 files and 15 MB.
SKILL_FILES = 10_000
SKILL_BYTES = 256 * MIB
FILE_BYTES = 100 * MIB
CATALOG_ENTRIES = 50_000

# Every pattern of a `.skillignore` is tried on every file. This is room for thousands.
SKILL_IGNORE_BYTES = 64 * KIB

# Linux gives up on a path after as many links.
LINK_STEPS = 40

# The `skills` CLI drops a larger archive without a word.
SKILLS_CLI_FILES = 1_000
SKILLS_CLI_BYTES = 50 * MIB

# An upload: claude.ai takes this many files and bytes, and OpenAI's API no larger file.
UPLOAD_FILES = 200
UPLOAD_BYTES = 30_000_000
UPLOAD_FILE_BYTES = 25_000_000

# A plugin is one file of the site, and GitHub takes no larger one. Codex refuses the second size.
PLUGIN_BYTES = 100 * MIB
CODEX_PLUGIN_BYTES = 50 * MIB

# A larger page is of no use in a browser.
DOCUMENT_BYTES = 2 * MIB
SUPPORTING_DOCUMENTS = 50
# A plugin may have thousands of pages. If each listed all, its size would grow as their square.
NEIGHBOURS_LISTED = 100
# Ordinary documents take milliseconds, but some text makes a parser or a lexer backtrack for ever.
DOCUMENT_SECONDS = 15
# Mermaid itself draws no longer a source.
DIAGRAM_BYTES = 50_000

# Finding the line of a link or a power takes a pass over its file. The rest name only the file.
LINES_LOCATED = 200

# Each pattern in a script that a host starts is tried on every file. Past this many, as in
# minified code, every program of the skill counts as started.
STARTED_PATTERNS = 200

# YAML and JSON are held in memory and walked recursively.
DATA_BYTES = 16 * MIB
DATA_DEPTH = 64
# A value costs a few hundred bytes once read; 50,000 entries of twenty fields fit.
DATA_VALUES = 1_000_000
# A validator holds all its errors in memory, so of a longer value only the first is reported.
EXPLAINED_LENGTH = 500_000

# A P-256 key in PEM form takes a quarter of one KiB.
KEY_BYTES = 16 * KIB

# About 150 bytes for each of a dozen files of each entry of a full catalog.
CHECKSUMS_BYTES = 128 * MIB

# A skill, plus the signatures, lists and instructions that packing adds.
BUNDLE_FILES = SKILL_FILES + 16
BUNDLE_BYTES = SKILL_BYTES + 32 * MIB
# Windows cannot create a longer name, and few tools open a longer path.
FILE_NAME_BYTES = 255
PATH_BYTES = 1024

# A feed reader fetches the whole feed every hour or so, and keeps what it has seen.
FEED_ENTRIES = 100

# Keeps a page of a hundred bilingual items well under 250 KB.
ITEM_TEXT_LENGTH = 240
# The chooser of `install` lays out every row at each key; a search reaches the rest.
CHOOSER_SKILLS = 1000
# What one reply to an agent may hold. Its context is the scarce thing.
BATCH_IDS = 100
REPLY_ITEMS = 50
REPLY_LENGTH = 40_000
# One part of a document. Chinese takes about a token a character, and hosts cut a long reply.
REPLY_TEXT_LENGTH = 12_000
# Hosts give up on an MCP call after a minute, so a longer run is answered as `pending`.
MCP_WAIT_SECONDS = 45
# After a site did not answer, the MCP server spares later requests the same wait for this long.
MCP_QUIET_SECONDS = 30
# What every host must take of one skill that is served over MCP.
MCP_SKILL_FILES = 512
MCP_SKILL_BYTES = 16 * MIB
# The server keeps this much of one catalog's skills in memory, and fetches the rest again.
MCP_KEPT_BYTES = 32 * MIB

# These keep a first search among 10,000 skills under 500 KB. ranking.js repeats some of them.
# The least size of a file of the search index, and how many of a table's the head may list.
SEARCH_NODE_BYTES = 1536
SEARCH_HEAD_BRANCHES = 64
# The words of a query that count, and how many of those are corrected or completed if unknown.
SEARCH_QUERY_WORDS = 32
SEARCH_GUESSED_WORDS = 4
# In a query of up to so many words, each is also looked for as the start of a word in a name.
SEARCH_JOINED_WORDS = 6
# The postings read for the known words. Past this the commonest, which say least, are left out.
SEARCH_QUERY_POSTINGS = 30_000
# For each unknown word: the files read to find candidates, those kept, and their postings in all.
SEARCH_SCAN_FILES = 8
SEARCH_GUESSES = 12
SEARCH_GUESSED_POSTINGS = 8000
# The English words and Chinese characters of a query that are translated, and of a glossary's term.
SEARCH_TRANSLATED_LENGTH = 96
SEARCH_TERM_LENGTH = 12
# The translations of one term, and the words of all. A large catalog gets fewer words: as many as
# would have so many postings if every entry had them.
SEARCH_TRANSLATIONS = 8
SEARCH_TRANSLATED_WORDS = 96
SEARCH_TRANSLATED_POSTINGS = 160_000
# A search across languages fetches the publisher's glossary whole.
GLOSSARY_BYTES = 64 * 1024
# Over HTTP, no document is fetched for a line of context once a search has read this much.
SEARCH_BYTES = 380_000
# A longer word is a digest or encoded data, which nobody types.
SEARCH_WORD_LENGTH = 48
# A longer main document is mostly data. Its start is indexed.
SEARCH_TEXT_BYTES = 1 * MIB
# A line of context fills two lines of a terminal.
SEARCH_CONTEXT_LENGTH = 160

# A cold start of Python from a network drive takes seconds; longer means that it is stuck.
PROBE_SECONDS = 20

# An approval hashes every file of a skill on each run. This leaves room for a virtual environment.
TOOL_FILES = 100_000
# A task's settings, not its data; and a plugin's manifest, hooks, servers or settings.
CONFIGURATION_BYTES = 1 * MIB
# Enough for an analysis step. What takes more than an hour belongs in a job scheduler.
RUN_SECONDS = 300
RUN_SECONDS_AT_MOST = 3600
# Ending a tree takes a second, unless a process is stuck in the kernel.
RUN_STOP_SECONDS = 30
# Standard output is parsed in memory, as JSON. Standard error is only read by people.
RUN_OUTPUT_BYTES = DATA_BYTES
RUN_LOG_BYTES = 1 * MIB
# What a result holds of the two; with its list of files it stays within REPLY_LENGTH.
RUN_REPLY_BYTES = 16 * KIB
RUN_EXCERPT_BYTES = 2 * KIB
# A shorter configured value, such as `4` or `true`, is in most files by chance.
PRIVATE_VALUE_LENGTH = 6
# A receipt lists this many files, and counts the rest.
RUN_FILES = 10_000
# A run's id is not used again within this time; a year outlasts most studies' analyses.
RUN_RECEIPT_SECONDS = 365 * 24 * 60 * 60

# Long enough for another process to finish a large build or install.
LOCK_SECONDS = 120
# On Windows, a virus scanner or a reader that has a file open keeps it from being renamed.
OPEN_FILE_SECONDS = 2
# What Windows takes as the path of a folder, unless its long paths are turned on.
WINDOWS_PATH_LENGTH = 247

# One fetch, with its retries, gets this long, and a second more for each FETCH_SLOWEST bytes that
# arrive: a large bundle passes on a slow line, and a reply that trickles does not.
FETCH_SECONDS = 60
FETCH_SLOWEST = 32 * KIB
# A connection that says nothing for this long is tried again.
FETCH_SILENCE_SECONDS = 15
# A forge gets this long to show a repository to a stranger, or its address is not published.
PUBLIC_SECONDS = 10
# Git reports its progress every second, so a longer silence is a host that hangs. At a terminal,
# the user may be signing in.
GIT_SILENCE_SECONDS = 30
GIT_LOGIN_SECONDS = 120
# One fetch, and the files that one command reads of a commit. Four skills of the largest size fit.
GIT_FETCH_SECONDS = 30 * 60
GIT_FETCH_BYTES = 1024 * MIB
# Twice the files of the largest public monorepos. A few bytes of trees can name billions.
GIT_TREE_ENTRIES = 1_000_000
# What is kept of all repositories. Each fetch adds a pack, and many make git slow.
GIT_CACHE_BYTES = 512 * MIB
GIT_CACHE_PACKS = 100
# Once one added catalog has answered, another site gets this long before it is left out.
SLOW_CATALOG_SECONDS = 5
# Enough for a server that restarts; the pause doubles after each attempt.
FETCH_ATTEMPTS = 3
FETCH_PAUSE_SECONDS = 0.5
# Static hosts redirect once, to add a slash or drop `index.html`.
FETCH_REDIRECTS = 5
# At 50 ms a request, this many arrive about as fast as they are verified.
FETCHES_AT_ONCE = 64
# A list's pages that are under way while one is read. Its reader may stop early.
PAGES_AHEAD = 16
# A site that has often been busy gives this many answers before it gets twice as many requests.
SLOWEST_RECOVERY = 256
# `verify` knows no sizes, and counts each file that it fetches ahead as this much.
UNKNOWN_FILE_BYTES = 4 * MIB
# Bundles that were fetched ahead wait in memory, and so do the first that were verified.
PREFETCH_BYTES = 64 * MIB
UNPACKED_BYTES = 64 * MIB
# A pack holds a whole page's records. Fewer are quicker to fetch singly, beside their bundles.
RECORDS_WORTH_A_PACK = 4
# Ten times the largest public catalog that we know.
DOWNLOAD_CACHE_BYTES = 256 * MIB
# The signed files that one record of the journal covers. Its end must not delay Ctrl-C.
BATCH_FILES = 2_500
# The coarsest clock of a file system, FAT's. A younger file may change and keep its times.
FILE_TIME_SECONDS = 2
# A root from further ahead would make every later one look old. A wrong time zone is less.
CLOCK_AHEAD_SECONDS = 24 * 60 * 60
# Two machines' clocks differ by less. A commit from further ahead does not date a site.
COMMIT_AHEAD_SECONDS = 10 * 60
# GitHub Pages publishes no larger site.
SITE_BYTES = 1_000_000_000
# The record of an update holds two receipts, each with the path and digest of a bundle's files.
STATE_BYTES = 64 * MIB

# References within a tool's schema can multiply. Past this many, its page points to the schema.
SCHEMA_REFERENCES_SHOWN = 500
# And past this many in one chain, which keeps the walk within Python's stack.
SCHEMA_REFERENCE_DEPTH = 8
