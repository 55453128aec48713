"""The manual is true of the product."""

import re
import subprocess
import sys

import pytest

from skillchop import cli
from support import REPOSITORY

DOCS = REPOSITORY / "docs"


def block(page, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"))[1]


def sources_in(folder):
    return "".join(path.read_text("utf-8") for path in (REPOSITORY / folder).rglob("*.py"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.long
def test_the_tutorial_and_the_guides_show_what_really_happens(peer):
    peer("unshare"), peer("ip")
    command = [sys.executable, DOCS / "transcripts.py"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\nTo accept new output, add --write."


def test_the_python_example_works(example, monkeypatch, capsys):
    signer = example.build()
    monkeypatch.chdir(example.root)
    exec(block("read.md", "python"), {"SIGNER": signer})
    assert "'pm25-daily'] ['pm25_daily_summary']" in capsys.readouterr().out


@pytest.mark.only_on("posix")
def test_the_command_reference_is_current():
    printed = subprocess.run(
        [sys.executable, DOCS / "commands.py"], capture_output=True, check=True
    )
    assert printed.stdout == (DOCS / "commands.md").read_bytes()


def test_the_command_reference_has_every_command_and_option():
    page = (DOCS / "commands.md").read_text("utf-8")
    commands = list(cli.skillchop.commands.items())
    for name, command in commands:
        if subcommands := getattr(command, "commands", None):
            commands += [(f"{name} {word}", below) for word, below in subcommands.items()]
            continue
        assert re.search(rf"(?m)^skillchop {name}( |$)", page), name
        options = [option for option in command.params if option.param_type_name == "option"]
        for option in options:
            assert option.hidden or option.opts[-1] in page, (name, option.opts)


def test_the_architecture_names_every_package_and_only_modules_that_exist():
    package, page = REPOSITORY / "builder/skillchop", (DOCS / "architecture.md").read_text("utf-8")
    names = {path.parent.name for path in package.glob("*/__init__.py")}
    assert names <= set(re.findall(r"(?m)^\| `(\w+)`", page))
    for module in re.findall(r"`(\w+/[\w/]+\.py)`", page):
        assert (package / module).exists() or (REPOSITORY / module).exists(), module


def test_the_readmes_and_the_changelog_link_to_files_that_exist():
    for page in REPOSITORY.glob("*.md"):
        links = re.findall(r'(?:\]\(|src=")([\w./-]+)(?:#([\w-]+))?[)"]', page.read_text("utf-8"))
        for target, anchor in links:
            assert (REPOSITORY / target).exists(), (page.name, target)
            assert not anchor or anchor in anchors_of(REPOSITORY / target), (target, anchor)


def test_the_documented_codes_are_those_in_the_source():
    source, page = sources_in("builder"), (DOCS / "diagnostics.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (`.*?) \|", page)
    documented = set(re.findall(r"`(\w+\.[\w-]+)`", "".join(rows))) - {"error.code"}
    groups = "|".join({code.split(".")[0] for code in documented})
    named = set(re.findall(rf'"((?:{groups})\.(?!css|html|json|mdx)[a-z0-9_-]+)"', source))
    actions = set(re.findall(r'action\(\s*"([\w.]+)"', source))
    commands = {place for section in cli._SECTIONS.values() for place in section}
    files_and_packages = {"skillchop.lock", "skillchop.bundle", "skillchop.site_templates"}
    files_and_packages |= {"skillchop.reviews", "citation.bib", "translation.js", "glossary.txt"}
    composed = {
        f"{kind}.id-{fault}"
        for kind in ("tool", "method", "dataset", "collection")
        for fault in ("invalid", "repeated")
    }
    assert (
        named - actions - commands - files_and_packages
        | composed
        | {"field.unknown", "field.missing"}
        == documented
    )


# Each requirement of AXI that the manual claims, and the tests that show it.
SHOWN_BY = {
    "CORE-001": ["test_the_root_states_its_conformance"],
    "CORE-002": [
        "test_an_agent_gets_from_a_question_to_a_finished_run",
        "test_json_the_cli_python_mcp_and_the_page_show_one_record",
    ],
    "DATA-001": ["test_extensions_are_ignored_and_any_other_unknown_field_is_refused"],
    "EXT-001": [
        "test_our_schema_refuses_a_malformed_extension",
        "test_extensions_are_ignored_and_any_other_unknown_field_is_refused",
    ],
    "VER-001": [
        "test_a_newer_format_is_unsupported_and_not_tampering",
        "test_a_changed_contract_needs_a_new_migration_note",
    ],
    "DISC-001": [
        "test_verify_refuses_signed_axi_documents_that_misstate_a_tool",
        "test_each_enabled_tool_is_a_capability_whose_action_says_the_same",
    ],
    "DISC-002": ["test_lists_narrow_and_go_on"],
    "DISC-003": [
        "test_the_server_follows_each_verified_deploy_and_no_other",
        "test_after_any_edits_releases_and_imports",
        "test_a_preview_says_so_in_the_root_the_pages_and_verify",
    ],
    "PAGE-001": [
        "test_following_the_pages_gives_every_entry_once_and_then_null",
        "test_a_cursor_from_another_build_or_query_is_invalid",
    ],
    "PAGE-002": ["test_a_page_of_another_snapshot_or_provider_is_refused"],
    "OUT-001": [
        "test_the_reading_tools_answer_briefly_and_say_how_to_go_on",
        "test_large_output_and_logs_are_bounded_with_the_way_to_the_rest",
        "test_mcp_serves_one_bounded_snapshot_and_nothing_else",
    ],
    "CTX-001": [
        "test_without_a_host_it_takes_the_last_choice_or_the_only_one_found",
        "test_show_gives_each_id_its_outcome_and_never_guesses",
    ],
    "CTX-002": [
        "test_a_page_of_another_snapshot_or_provider_is_refused",
        "test_data_that_comes_late_answers_the_latest_words",
    ],
    "ERR-001": [
        "test_any_exception_becomes_a_valid_result",
        "test_each_fault_has_its_own_result",
        "test_the_documented_codes_are_those_in_the_source",
    ],
    "ERR-002": [
        "test_a_token_is_masked_and_the_printed_line_waives_it",
        "test_an_address_that_cannot_be_used_is_not_repeated",
        "test_an_error_does_not_name_the_home_folder",
    ],
    "RESULT-001": [
        "test_status_follows_evidence",
        "test_install_places_the_bundle_and_claims_no_more",
        "test_the_rest_is_listed_as_not_checked",
    ],
    "RESULT-002": [
        "test_a_result_has_the_output_the_files_and_the_operation",
        "test_one_failure_stops_no_other_install",
    ],
    "BATCH-001": ["test_show_gives_each_id_its_outcome_and_never_guesses"],
    "BATCH-002": ["test_finished_installs_stay_reported_after_a_fault"],
    "EXEC-001": [
        "test_defaults_and_outputs_are_filled_in_before_validation",
        "test_status_follows_evidence",
        "test_one_defect_gives_one_error",
        "test_a_published_catalog_gives_what_its_checkout_gives",
        "test_wrong_usage_exits_2_and_is_still_a_result",
    ],
    "EXEC-002": [
        "test_any_changed_file_of_the_skill_ends_the_approval",
        "test_two_runs_cannot_share_a_named_output",
        "test_an_edit_while_the_question_is_open_is_noticed",
    ],
    "EXEC-003": [
        "test_nothing_runs_without_an_approval",
        "test_no_call_approves_or_consents_and_a_changed_tool_stops",
        "test_a_person_is_asked_once_and_may_decline",
        "test_a_record_cannot_hide_a_power",
    ],
    "EXEC-004": [
        "test_a_receipt_comes_first_and_holds_no_value_or_log",
        "test_a_replay_returns_the_stored_result_and_starts_nothing",
        "test_one_defect_gives_one_error",
    ],
    "REC-001": [
        "test_the_same_id_with_other_input_is_a_conflict",
        "test_two_processes_with_one_id_start_the_tool_once",
        "test_the_input_digest_is_made_as_the_manual_says",
        "test_the_same_install_twice_changes_nothing",
        "test_a_purge_removes_the_bytes_and_keeps_the_record",
    ],
    "REC-002": [
        "test_a_killed_runner_leaves_unknown_and_is_never_started_again",
        "test_killed_at_any_step_it_leaves_no_mixture_and_loses_nothing",
        "test_a_server_finds_a_whole_site_at_every_step",
    ],
    "REC-003": [
        "test_a_killed_runner_leaves_unknown_and_is_never_started_again",
        "test_a_release_that_is_cut_off_is_all_or_nothing",
    ],
    "WAIT-001": [
        "test_a_detached_run_is_pending_and_a_wait_that_times_out_stops_nothing",
        "test_a_timeout_ends_a_grandchild_in_its_own_session",
        "test_a_trickling_body_or_header_ends_at_the_deadline",
        "test_a_build_that_waits_too_long_for_another_gives_up",
    ],
    "CANCEL-001": [
        "test_cancelled_is_said_only_once_the_tree_is_gone",
        "test_an_interrupt_cancels_the_run",
        "test_finished_installs_stay_reported_after_a_fault",
    ],
    "SEC-001": [
        "test_no_field_becomes_markup_on_any_page",
        "test_catalog_text_cannot_steer_the_terminal_or_forge_a_line",
        "test_a_version_and_an_address_are_one_word_each_in_a_copied_command",
    ],
    "SEC-002": [
        "test_one_commit_gives_the_same_bytes_anywhere",
        "test_the_lock_file_follows_the_project_and_holds_nothing_personal",
    ],
    "SEC-003": [
        "test_a_token_follows_a_redirect_within_the_catalog_and_goes_nowhere_else",
        "test_plain_http_is_allowed_once_for_each_source",
    ],
    "SEC-004": ["test_it_serves_only_the_build_and_only_to_its_own_pages"],
    "LIFE-001": [
        "test_instructions_give_powers_pinned_links_and_steps_in_both_languages",
        "test_lists_narrow_and_go_on",
    ],
    "LIFE-002": [
        "test_instructions_give_powers_pinned_links_and_steps_in_both_languages",
        "test_steps_repeat_and_lose_nothing",
    ],
    "LIFE-003": [
        "test_readiness_is_one_status_and_its_next_step",
        "test_each_fault_has_its_own_result",
        "test_a_disabled_tool_says_so",
    ],
    "LIFE-004": [
        "test_a_method_links_its_diagram_and_calls_evidence_a_claim",
        "test_status_reads_back_what_was_changed_by_hand",
    ],
    "LIFE-005": [
        "test_a_skill_that_gains_powers_is_held_until_they_are_accepted",
        "test_a_first_release_commits_all_that_it_wrote_and_is_deployed",
    ],
    "LIFE-006": [
        "test_the_users_files_stop_it_and_with_force_are_kept",
        "test_what_cannot_step_back_is_disabled_until_a_good_version_comes",
        "test_a_pin_covers_a_mirror_until_it_is_removed",
    ],
    "LIFE-007": ["test_the_tutorial_and_the_guides_show_what_really_happens"],
    "LIFE-008": [
        "test_a_bundle_swapped_for_another_valid_one_writes_nothing",
        "test_a_failed_build_leaves_the_last_site_and_no_build_writes_to_the_sources",
    ],
    "LIFE-009": ["test_keys_and_cache_have_their_own_places_and_no_fallback"],
    "LIFE-010": ["test_keys_and_cache_have_their_own_places_and_no_fallback"],
    "LIFE-011": ["test_init_sorts_out_an_untidy_repository"],
    "LIFE-012": ["test_a_terminal_sees_progress_and_may_decline"],
    "PERF-001": ["test_the_benchmark_reports_samples_failures_tail_and_budgets"],
    "PERF-002": [
        "test_damage_to_the_cache_or_the_output_is_made_good",
        "test_one_skill_of_ten_thousand_takes_four_small_requests",
    ],
}


def test_each_axi_requirement_names_tests_that_exist():
    page = (DOCS / "axi.md").read_text("utf-8").partition("## Requirements")[2]
    claimed = {
        f"{group}-{number:03}"
        for group, first, last in re.findall(r"([A-Z]+)-(\d{3})(?: to (\d{3}))?", page)
        for number in range(int(first), int(last or first) + 1)
    }
    assert claimed == SHOWN_BY.keys()
    assert len(claimed) == 46
    tests = set(re.findall(r"def (test_\w+)", sources_in("tests")))
    for requirement, shown_by in SHOWN_BY.items():
        assert shown_by, requirement
        assert set(shown_by) <= tests, requirement


@pytest.mark.only_on("linux")
def test_the_benchmark_reports_samples_failures_tail_and_budgets(sources):
    sources.skill("a")
    command = [
        sys.executable,
        REPOSITORY / "benchmarks/compare.py",
        "--skills",
        sources.root,
        "--samples",
        "1",
    ]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert re.search(r"\| build after one edit( \| [\d.]+){3} \| 1 \| 0 \| [1-9]", report)
    assert "| verify / cold build |" in report


@pytest.mark.long
def test_the_benchmark_of_installs_counts_what_each_tool_placed_and_what_travelled(sources, peer):
    peer("unshare"), peer("ip"), peer("skills")
    peers = peer("gh/bin/gh").parents[2]
    sources.skill("a"), sources.skill("b")
    command = [sys.executable, REPOSITORY / "benchmarks/install.py", "--peers", peers]
    command += ["--skills", sources.root / "skills", "--samples", "1"]
    for source in ("git, 50 ms", "site, 50 ms", "folder"):
        command += ["--source", source]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    for tool in ("skills", "gh skill", "skillchop"):
        assert re.search(rf"\| folder \| all \| {tool}( \| [\d.]+){{2}} \| 2 \| 0 \| 0 \|", report)
    assert re.search(r"\| git, 50 ms \| one \| skills( \| [\d.]+){2} \| 1 \| [1-9]", report)
    assert "| git, 50 ms | update, nothing new | fetches | 0 | 0 | yes |" in report
    assert "| site, 50 ms | update, nothing new | requests | 1 | 2 | yes |" in report
