# Interface strings. Keep each {placeholder} as it is.

# The language itself
language_name: English
direction: ltr

# On every page
skip: Skip to the content
navigation: Catalog
theme: Switch between light and dark
preview: Preview
preview_note: Signed with a temporary key, not the publisher's.
claims: Listed is not ready, installed is not authorised, and declared is not verified.
signer: Signer
publisher_says: "Publisher, in its own words:"
publisher_contact: "Contact:"
json_index: JSON index
repository: Repository
built_with: Built with skillchop
untranslated: not translated
untranslated_note: This text has no English translation. The original is shown.
not_declared: Not declared
none: None
"yes": "Yes"
"no": "No"
copy: Copy
copy_done: Copied
copy_failed: Selected; copy it now
not_found: There is no page at this address.
moved: This entry has a new name
moved_to_plugin: This collection is now on the page of its plugin

# Kinds of entry
kind_skill: Skill
kind_plugin: Plugin
plural_plugin: Plugins
about_plugin: Skills, agents, commands, hooks and servers that a host loads together.
kind_tool: Tool
kind_method: Method
kind_dataset: Dataset
plural_skill: Skills
plural_tool: Tools
plural_method: Methods
plural_dataset: Datasets
about_skill: Instructions and scripts that an agent loads for a task.
about_tool: Programs with exact inputs, outputs and effects.
about_method: A research question, its assumptions, and the skills that carry it out.
about_dataset: Data that a skill knows how to get.
kind_collection: Collection
plural_collection: Collections
about_collection: Entries that belong together. One command installs a collection's skills.
featured: Featured
collections_all: All
collections_other: Other
collections_of_plugins: The collection of a plugin's skills is on that plugin's page.
in_collections: "Part of:"
in_plugin: "Part of the plugin:"
in_plugin_more: ", which also has {parts}. Installing only this skill leaves those out."
collection_author: By {author}
collection_install_note: Installs every skill below. It checks the signature and every file, and shows the skills' powers first.
collection_needs_note: Its skills require these, so they are installed too.
not_published: "This collection comes from a plugin. These parts of the plugin are not published here, and are not installed:"
needs: Needs
needed_by: Needed by
needs_note: skillchop installs them with this skill.
list_comma: ", "
counted: "{count} {noun}"
one_skills: skill
many_skills: skills
one_tools: tool
many_tools: tools
one_methods: method
many_methods: methods
one_datasets: dataset
many_datasets: datasets
one_agents: agent
many_agents: agents
one_commands: command
many_commands: commands
one_hooks: hook
many_hooks: hooks
one_mcp_servers: MCP server
many_mcp_servers: MCP servers
one_lsp_servers: LSP server
many_lsp_servers: LSP servers
one_plugins: plugin
many_plugins: plugins
one_workflows: workflow
many_workflows: workflows
one_output_styles: output style
many_output_styles: output styles
one_themes: theme
many_themes: themes
one_monitors: monitor
many_monitors: monitors
one_programs: program
many_programs: programs
one_settings_files: settings file
many_settings_files: settings files
linked_skill: Linked skills
linked_tool: Linked tools
linked_method: Linked methods
linked_dataset: Linked datasets

# Home and lists
default_description: A signed catalog of agent skills. See what each can do before you install it.
about: About
last_changed: Last changed
latest_releases: Latest releases
see_all: See all {count}
empty: Nothing is listed yet.
pages: Pages
previous: Previous
next: Next

# Search
search: Search the catalog
search_title: Search
search_close: Close
search_loading: Loading…
search_retry: Try again
search_failed: The search data could not be loaded.
search_count: "{count} found"
search_count_cut: "{count} found, {shown} shown"
search_nothing: Nothing found. Try other words, or fewer filters.
search_languages: This catalog is written in {languages}.
search_translated: "Translated: {pairs}"
search_collection: "Collection: {title}"
search_everything: Show everything
power_no_shell: No scripts or shell access
search_more: Show more
filters: Filters
filter_these: Filter and sort
facet_kind: Kind
facet_category: Category
facet_status: Status
facet_power: What it can do
facet_collection: Collection
facet_reviewed: Approved in a review
facet_license: Licence
facet_language: Language
facet_all: Show all {count}
facet_remove: "Remove the filter: {filter}"
facet_clear: Clear filters
sort_by: Sort by
sort_relevance: Relevance
sort_name: Name
sort_released: Last release

# Statuses
status_unreleased: Unreleased
status_released: Released
status_yanked: Yanked
status_retired: Retired
status_implemented: Implemented
status_template: Template
status_reference: Reference
status_registered: Registered
status_catalogued: Catalogued

# Installing
install: Install
host: Host
scope: Scope
scope_user: User
scope_project: Project
route: Way to install
as_plugin: As a plugin
plugin_note: Needs npm. The host checks a digest, but not the publisher's signature, and it holds back no update that brings a new power.
plugin_manage: Update, uninstall
by_hand: By hand
skillchop_note: Checks the signature and every file, and shows the skill's powers first.
about_trust: About this signer
about_skillchop: Get skillchop; update, uninstall
then_sh: Then run the guide's steps in the same POSIX shell.
then_powershell: Then run the guide's steps in the same PowerShell.
npx_note: Needs Node 22.20 or later. Checks the digest but not the signature, and drops executable bits.
uvx_note: Needs only uv. It runs the skillchop that the publisher names, which checks the signature.
login_needed: This site has a login, which its commands need too.
preview_not_for_project: skillchop does not install a preview into a project, because a project's lock file never holds a throwaway key. Choose the other scope to try it.
powershell_note: These steps are for PowerShell 7, as on Windows. They check the bundle's digest; BUNDLE-INFO/INSTALL.md in the bundle says how to check the signature.
by_hand_note: These steps are for a POSIX shell. They check the bundle's digest; BUNDLE-INFO/INSTALL.md in the bundle says how to check the signature.
manage: Enable, disable, uninstall
enable: Enable
disable: Disable
uninstall: Uninstall
replace_address: Replace CATALOG_URL with the address of this site.
other_hosts: Values for other hosts and scopes
download: Download the bundle
unreleased_note: Not released, so it may change or vanish

# A plugin. On its page, a string that ends in _of_plugin takes the place of the one without.
starts: Starts by itself
starts_nothing: Nothing was found that does.
works_in: Works in
works_whole: gets the whole plugin
works_by_marketplace: gets, from this site's marketplace
works_colon: ": "
works_other_hosts: Other hosts
works_only_skills: get only its skills
works_not: get nothing, since it has no skill
host_gets_skills: This command gives this host only the plugin's skills.
host_gets_nothing: This command gives this host nothing, since the plugin has no skill. Choose Claude Code.
by_hand_other_host: Only Claude Code loads a plugin that is installed by hand. For this host, use skillchop.
only_skills: Only the skills
only_skills_note: "To install these skills, and nothing else of the plugin:"
or_with_npx: "Or without skillchop, and with no check of the signature:"
component_skill: Skills
component_command: Commands
component_agent: Agents
component_workflow: Workflows
component_output_style: Output styles
component_theme: Themes
component_hook: Hooks
component_mcp_server: MCP servers
component_lsp_server: Language servers
component_monitor: Monitors
component_program: Programs
component_settings_file: Settings
as_plugin_of_plugin: From the marketplace
skillchop_note_of_plugin: Checks the signature and every file, and shows the plugin's powers first.
download_of_plugin: Download the bundle
needs_note_of_plugin: skillchop installs them with this plugin.
powers_note_of_plugin: Read from its files; not a safety verdict. Its text can still ask an agent to do anything.
acts_on_attachment_of_plugin: "{hosts} will send these files of yours to the model when their skill or command is called."
acts_on_inline_command_of_plugin: "{hosts} will run these commands, and the files behind them, when their skill or command is called."
acts_on_prose_of_plugin: "{hosts} will mistake this text for a command, and run it when its skill or command is called."
license_conflict_of_plugin: "The plugin declares this licence, but its bundle holds another:"
bundle_lacks_of_plugin: "This plugin needs files that its bundle lacks:"
cost_on_use_of_plugin: if all is used
files_need_script_of_plugin: Reading the files here needs JavaScript and a web server. They are all in the bundle.
retired_note_of_plugin: This plugin is retired. Its released versions are listed below.

# Powers
powers: What it can do
no_powers: No scripts, hooks or pre-approved tools were found.
powers_not_found: No scripts or hooks found
powers_note: Read from its files; not a safety verdict. Its text can still ask an agent to do anything.
power_allowed_tool: Pre-approved tools
power_hook: Hooks
power_inline_command: Inline commands or files
power_script: Scripts
power_mcp_server: MCP servers
power_nested_skill: Nested skills
power_agent_tool: Agents' tools
power_hook_module: Hook modules
power_lsp_server: Language servers
power_monitor: Monitors
power_program: Programs on the PATH
power_workflow: Workflows
power_settings: Host settings
power_packages: Installs packages
power_plugin_part: Other plugin parts
power_prose: Text mistaken for a command
acts_and: " and "
acts_on_allowed_tool: "{hosts} will let it use these without asking."
acts_on_attachment: "{hosts} will send these files of yours to the model when the skill is called."
acts_on_hook: "{hosts} will run these hooks, and the files behind them, without asking."
acts_on_inline_command: "{hosts} will run these commands, and the files behind them, when the skill is called."
acts_on_mcp_server: "{hosts} can start or contact these servers, and run the files behind them."
acts_on_agent_tool: "{hosts} can hand work to these agents, which may ask to use these tools."
acts_on_hook_module: "{hosts} will load this code, which can rewrite what tools are asked to do."
acts_on_lsp_server: "{hosts} will start these language servers, and the files behind them, without asking."
acts_on_monitor: "{hosts} will run these in the background, with the files behind them, without asking."
acts_on_program: "{hosts} will put these programs on its shell's PATH; they may run the files behind them."
acts_on_workflow: "{hosts} can run these workflows, which start agents."
acts_on_settings: "{hosts} will apply these settings in every session."
acts_on_packages: "{hosts} may download and install the packages that these files name."
acts_on_plugin_part: "{hosts} may load these parts of the plugin, and skillchop cannot tell what they do."
acts_on_plugin: "{hosts} loads the folder as a plugin, with these parts, in every session."
acts_on_prose: "{hosts} will mistake this text for a command, and run it when the skill is called."
power_writes: Writes files
power_network: Uses the network
power_authentication: Signs in
power_requirement: Requirements

# Documents and files
contents: Contents
supporting: Supporting documents
plain_text: Plain text
stale_translation: The original has changed since this translation was last edited.
read_original: Read the original
hidden_comments: The source holds comments that are hidden here, but that an agent reads.
too_large: This document is too large to show. Its plain text is linked above.
diagram_too_large: This diagram is too large to draw.
diagram_unreadable: This diagram is not drawn, since its source could not be read.
diagram_no_extra: This site was built without support for diagrams.
files: Files
file: File
size: Size
documents_left_out: "Documents among them that have no page: {count}"
license_conflict: "The skill declares this licence, but its bundle holds another:"
license_inherited: the repository's licence
license_see: See {path}
bundle_lacks: "The text of this skill needs files that its bundle lacks:"
bundle_lacks_more: and {count} more
refusal_reserved_name: "Claude Code never loads a skill with this name:"
refusal_tag_in_description: "claude.ai and the Skills API refuse a description with a tag:"
refusal_unknown_keys: "claude.ai and the Skills API refuse these frontmatter keys:"
refusal_reserved_word: "claude.ai and the Skills API refuse a name with this word:"
refusal_many_files: "claude.ai takes 200 files at most, with the licence. This skill has:"
refusal_large_skill: "claude.ai and the Skills API take only a skill that is smaller than:"
refusal_several_skill_files: "An upload may hold only one SKILL.md, and this skill has:"
refusal_nested_zip: "claude.ai refuses a skill that holds a zip:"
refusal_large_file: "OpenAI's API refuses a file over 25 MB:"
refusal_long_compatibility: "Hosts that enforce the Agent Skills specification refuse it. Its compatibility field has more characters than:"
refusal_nested_metadata: "Hosts that enforce the Agent Skills specification refuse metadata that is not text:"
scripts_missing: "Named in the text, but not in the bundle:"
also_declared: Also declared

# The viewer of files and changes
read_files: Read the files
upload: Make a zip to upload
upload_to_all: For claude.ai, the Skills API and OpenAI's API.
upload_to_claude: For claude.ai and the Skills API.
upload_note: The zip follows their documents; we have not tried it there. It has no signature, and gets no updates.
upload_refused: So there is no zip to upload to claude.ai and the like.
upload_failed: The zip could not be made. This needs a web server, and a connection to it.
compare_with: Compare with {version}
files_need_script: Reading the files here needs JavaScript and a web server. They are all in the bundle.
viewer_files: Files
viewer_all_files: All files
viewer_changes: Changes
viewer_version: Version
viewer_unreleased: Unreleased
viewer_download: Download the bundle ({size})
viewer_save: Save
viewer_loading: Loading the bundle…
viewer_checked: Read from the bundle in your browser, and checked against the SHA-256 digest in this catalog. The signature is checked when you install with skillchop.
viewer_line: Line {number}
viewer_one_line: 1 line
viewer_lines: "{count} lines"
viewer_more_lines: "{count} more lines"
viewer_unchanged_lines: "{count} unchanged lines"
viewer_more_files: "More changed files: {count}"
viewer_has_power: Gives a power
viewer_image: The image
viewer_empty: This file is empty.
viewer_binary: This is not a text file. Save it to look at it.
viewer_too_large: This file is too large to show. Save it to read it.
viewer_unseen: This file has characters that are invisible, or that change the order of text. Each is shown by its code point.
viewer_not_utf8: Some bytes are not valid UTF-8, and show as �. Save the file to read them.
viewer_changes_between: From {before} to {after}
viewer_first_release: "{version}, the first release"
viewer_all_new: "{version} in full, since every earlier release is yanked"
viewer_added: added
viewer_removed: removed
viewer_open_file: Open the file
viewer_no_newline: no line break
viewer_not_compared: This file is not text, or is too large to compare.
viewer_same_text: The bytes differ, but not the text that can be shown.
viewer_yanked: Version {version} is yanked.
viewer_yanked_choice: "{version} (yanked)"
viewer_purged: The bundle of version {version} has been removed.
viewer_no_version: There is no version {version}.
viewer_no_file: "This version has no such file: {name}"
viewer_digest_differs: The bundle on this site does not match its digest, so nothing from it is shown. Do not install it, and tell the publisher.
viewer_not_a_bundle: The file on this site is not a valid bundle, so nothing from it is shown.
viewer_failed: The bundle could not be loaded ({reason}).
viewer_retry: Try again

# What a skill costs
cost: Estimated tokens
cost_always: always loaded
cost_on_use: loaded on use
cost_explained: A host keeps each skill's name and description in the model's context, and loads the rest of SKILL.md when the skill is used. Other files count only if the agent reads them, and are left out here.
cost_of_plugins: A plugin's numbers add up its skills, commands and agents, so the second is the cost of using each of them once. What its hooks and servers add is left out.
cost_method: The numbers are estimates from a count of words, digits, punctuation and Chinese characters. They are fitted to the o200k_base tokenizer, and other models can need a good deal more.

# The feed
feed: Feed of releases
feed_title: Releases of {catalog}

# Versions and provenance
versions: Versions
get_version: Install or download this version
draft: Draft.
draft_note: This is the working copy. Users get none of its changes until it is released.
retired_note: This skill is retired. Its released versions are listed below.
yanked_note: Version {version} is yanked.
offered_instead: The commands below install {version}.
purged: Its bundle has been removed.
files_added: Files added
files_changed: Files changed
files_removed: Files removed
powers_added: Powers added
powers_removed: Powers removed
provenance: Provenance
citation: Cite this release
origin: Origin
origin_here: This catalog
first_use: An id copied from this site is trust on first use. To be sure of it, get it from the publisher by another route.
state_uncommitted: Has changes that are not committed
state_not_in_git: Not in git
state_unknown_in_shallow_clone: "Unknown: built from a shallow clone"

# Tools
effects: Effects
effects_note: As its author declares them. Nothing was run.
tool_disabled: This tool is not enabled. It is listed for reference only.
inputs: Inputs
outputs: Outputs
name: Name
type: Type
binding: Passed as
binding_positional: argument {value}
binding_option: option
binding_env: environment variable
meaning: Meaning
required: required
no_fields: The schema names no fields.
requirements: Requirements
adapter_reviewed: (the maintainer lists this code and contract as reviewed)
adapter_unreviewed: (unreviewed)
effect_read: Reads only
effect_view: Changes a view
effect_draft: Makes a draft
effect_submit: Submits a change
effect_irreversible: Cannot be undone
role_input_file: input file
role_output_file: output file
role_output_directory: output folder
role_configuration_file: configuration file
run: Run it
run_note: Nothing runs until you approve it. It then runs with your own rights, in no sandbox.
run_install: Install the skill {skill}, which holds its code.
run_checkout: Its code is in no bundle, so run these in a checkout of the catalog's repository.
check_note: Check whether your machine is ready. This does not run the tool.
run_approve: Read its code, then approve it. An approval holds until the code or the contract changes.
run_run: Write the inputs below as a JSON object in task.json, and run it.
whole_value: As a whole
type_string: text
type_integer: whole number
type_number: number
type_boolean: true or false
type_object: object
type_array: list
type_array_of: list ({type})
type_null: null
type_or: or
list_separator: ", "
rule_separator: "; "
rule_const: always {value}
rule_enum: one of {value}
rule_minimum: at least {value}
rule_exclusiveMinimum: more than {value}
rule_maximum: at most {value}
rule_exclusiveMaximum: less than {value}
rule_multipleOf: a multiple of {value}
rule_minLength: length at least {value}
rule_maxLength: length at most {value}
rule_pattern: matches {value}
rule_format: in the format {value}
rule_minItems: "{value} or more items"
rule_maxItems: "{value} or fewer items"
rule_minProperties: "{value} or more fields"
rule_maxProperties: "{value} or fewer fields"
rule_default: by default {value}
rule_examples: such as {value}
rule_uniqueItems: no item twice
rule_deprecated: deprecated
rule_items: "each item: {value}"
rule_additionalProperties: "any other field: {value}"
rule_required: with {value}
rule_anyOf: "any of these: {value}"
rule_oneOf: "exactly one of these: {value}"
rule_other: see the JSON Schema for more
entrypoint_python_script: (Python script)
entrypoint_r_script: (R script)
entrypoint_cli: (Python module)
entrypoint_template: (template)
entrypoint_reference: (reference)
need_directory: folder
need_file: file
need_value: value
root_workspace: workspace
root_auth: credentials
root_config: settings
root_model: model
root_input: input
root_output: output

# Methods and datasets
method_index: About the method index
method_index_note: Declared for all the methods of this catalog.
method_scope: Question and assumptions
diagram: How it is carried out
reviews: Reviews
reviews_note: Each is one reviewer's signed word on exactly this content. It is no guarantee, and the publisher chooses which to show.
reviews_rejection: A reviewer has rejected this version.
reviews_of_others: "This content has no review. Only other versions have one, as they were then: {versions}."
review_approved: Approved
review_rejected: Rejected
review_name_claimed: (as the publisher names this key)
review_unnamed: The publisher gives this key no name.
review_file: Signed review
reviewed_any: Any criteria
reviewed_security: Security
reviewed_source_checked: Check against sources
reviewed_synthetic_verified: Test on synthetic data
reviewed_real_integration: Run on real systems
reviewed_scientific_review: Scientific review

evidence: Evidence
evidence_note: The author's claims. This catalog has not checked them.
claimed: Level claimed
level_declared: Declared only
level_source_checked: Checked against sources
level_synthetic_verified: Tested on synthetic data
level_real_integration: Run on real systems
level_scientific_review: Scientific review
dataset_facts: About the data
dataset_note: As declared. Access and coverage were not checked.
fallback_note: "This is a fallback record: no skill declares this dataset, so lists and search leave it out."

# Labels of fields. A field without one is shown by its own name.
field_compatibility: Compatibility
field_license: Licence
field_author: Author
field_fingerprint: Fingerprint
field_aliases: Former names
field_record: Record
field_source: Source
field_bundle: Bundle
field_upstream: Imported from
upstream_private: A source whose address is not published
upstream_modified: This copy was changed after it was imported.
upstream_unmodified: This copy is unchanged since it was imported.
field_commit: Commit
field_migration: Migration note
field_effect: Effect
field_reads: Reads
field_writes: Writes
field_network: Uses the network
field_authentication: Authentication
field_required_context: Required context
field_recovery: Recovery
field_scope: Scope
field_retention: Retention
field_procedure: Procedure
field_python: Python
field_python_packages: Python packages
field_r_packages: R packages
field_executables: Programs
field_configuration: Configuration
field_resources: Resources
field_manual_checks: Check by hand
field_entrypoint: Entry point
field_default_arguments: Default arguments
field_adapter: Adapter
field_registration_status: Registration
field_owner_role: Owner
field_documentation: Documentation
field_contract_revision: Contract revision
field_research_question: Question
field_disciplinary_basis: Basis
field_assumptions: Assumptions
field_applicability: Applicability
field_implementation: Implementation
field_evidence_claim: In the author's words
field_domain: Domain
field_function_family: Function family
field_isbn: ISBN
field_layer: Layer
field_access_mode: Access
field_geography: Geography
field_spatial_coverage: Spatial coverage
field_temporal_coverage: Time covered
field_spatial_resolution: Spatial resolution
field_temporal_resolution: Time step
field_formats: Formats
field_variables: Variables
field_cache_root: Cache folder
field_access: Access
field_access_method: How to get it
field_coverage: Coverage
field_default_cache_root: Default cache folder
field_local_cache_policy: Caching policy
field_license_or_terms: Licence or terms
field_acquisition_skill: Acquired by
field_quality_notes: Notes on quality
field_discovery_note: How to find it
field_example_queries: Example queries
field_related_datasets: Related datasets
field_sources: Sources
field_source_url: Source address
field_pinned_revision: Pinned revision
field_name: Name
field_title: Title
field_description: Description
field_unit: Unit
field_url: Address
field_notes: Notes
field_purpose: Purpose
field_reviewed_on: Reviewed on
field_execution_scope: What was run
field_execution_performed_this_review: Run for this review
field_stages: Stages
field_primary_stage: Main stage
field_applies_to: Applies to
field_source_projects: Source projects
field_route: Route
field_runner_registered: Registered to run
field_validation_scope: What was validated

# The guide
guide: Guide
guide_title: Using this catalog
guide_lede: Whose signature it carries, how to install from it, and how programs read it.
trust: Trust
trust_note: The key with this id signs every file here. That says who published a skill, not that it is safe.
verify_note: "To check every file of this site against that signer:"
skillchop_explained: skillchop is the program that built this site. When it installs, it checks the signature and every file, and shows what a skill can do.
skillchop_ask: "It is not on PyPI: ask this catalog's publisher for it, or choose another way on a skill's page."
skillchop_get: "It needs Python 3.11 or later. The publisher offers it here, and either command installs it:"
login: Login
login_explained: "If this site asks you to log in, install with skillchop: the other ways send no login. For a name and a password, put this line into ~/.netrc:"
login_token: For a token, put it into the environment variable CATALOG_TOKEN, and add the catalog once. For a header of another name, use --header-env HEADER=VARIABLE.
manage_note: "To manage what it has installed:"
variables_first: First run the four lines under “{tab}” on the page of a skill or plugin.
hosts: Hosts
host_switches: A host's own switch
host_switches_note: These hosts can also turn the skill NAME off and leave it in place.
hosts_note: A skill goes to $dir/skills/NAME.
host_tried: Found a skill on Linux ({version})
host_documented: From its documentation; not tried
for_agents: For programs
for_agents_note: These pages, the JSON index, the command line and the MCP server all show the same records.
