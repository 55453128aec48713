"""What skillchop writes into a YAML file reads back the same."""

import pytest

from skillchop.formats import yaml


@pytest.mark.parametrize("letter", "\x00\x1b\x7f\x80\x85\x9d\xa0\u2028\u2029\ufeff\uffff汉😀")
def test_a_quoted_text(letter):
    text = f"a {letter} b"
    assert yaml.parse(f"key: {yaml.quoted(text)}", "site.yaml").typed == {"key": text}
