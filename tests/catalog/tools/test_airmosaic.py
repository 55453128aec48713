import pytest

from support import real_repository, tree


@pytest.fixture
def registry(sources):
    for path, data in tree(real_repository("airmosaic-registry")).items():
        sources.write(path, data)
    return sources


def test_the_registry_builds_and_verifies_unedited(registry):
    totals = registry.run("build", "--json").ok().data["totals"]
    assert (totals["tools"], totals["methods"]) == (22, 31)
    registry.run("verify").ok()

    titles = [
        item["title"]
        for kind in ("tools", "methods")
        for item in registry.run("list", kind, "--json").ok().data["items"]
    ]
    assert sum(list(title) == ["zh"] for title in titles) == 45

    tool = registry.record("gcam_inspect_output_structure", "tool")
    assert tool["entrypoint"]["default_arguments"] == {"max_memory": "1g"}
    assert tool["id"] in registry.record("gcam")["tools"]
    assert registry.record("csmar")["tools"] == ["csmar_browser_download"]

    extensions = registry.record("emission_accounting", "method")["extensions"]
    assert extensions["org.skillchop/research"]["implementation"]["runner_registered"] is False
    assert extensions["org.skillchop/status_definition"]["en"].startswith("Reviewed bounded")
    assert extensions["org.skillchop/method_index"]["reviewed_on"] == "2026-10-29"
