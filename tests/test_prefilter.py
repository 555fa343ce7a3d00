"""The prefilter may let too much through, but never too little."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crunchbench import data
from crunchbench.collector.stderr.prefilter import Keywords, Prefilter, matches, may_match

PATTERNS = [
    *(rule["pattern"] for rule in data.rules("messages").values() if "pattern" in rule),
    *(app["recognise"] for app in data.rules("stderr_apps").values()),
]
FACTS = [
    re.compile(rule if isinstance(rule, str) else rule["pattern"])
    for app in data.rules("stderr_apps").values()
    for rule in app.get("facts", ())
]
FILTER = Prefilter(PATTERNS)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern[:30])
@settings(max_examples=8)
@given(st.data())
def test_a_text_that_matches_a_rule_makes_it_a_candidate(pattern, drawn):
    text = drawn.draw(st.from_regex(pattern, alphabet=st.characters(max_codepoint=0x17F)))
    assert re.search(pattern, text) and pattern in FILTER.candidates(text)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", FACTS, ids=lambda pattern: pattern.pattern[:30])
@settings(max_examples=3)
@given(st.data())
def test_a_text_that_matches_a_fact_may_match(pattern, drawn):
    text = drawn.draw(st.from_regex(pattern, alphabet=st.characters(max_codepoint=0x7F)))
    assert may_match(pattern, text)


def test_a_text_is_ruled_out_only_where_both_engines_agree():
    assert not any(may_match(pattern, "-") for pattern in FACTS)
    pattern = re.compile(r"card\s\d$", re.I)
    assert all(may_match(pattern, text) for text in ("CARD 1\n", "card\v1", "card\xa0\u0663"))


@given(st.lists(st.sampled_from(["Using GPU 1", "using gpu 22", "gpu", " ", "\n", "x", "é"])))
def test_stopping_early_loses_no_match(pieces):
    text = "".join(pieces)
    for pattern in map(re.compile, (r"(?i)\busing gpu (\d)\b", r"(?m)(?<!x)gpu$", r"Using GPU")):
        found = [match.span() for match in matches(pattern, text)]
        assert found == [match.span() for match in pattern.finditer(text)]


def test_rules_whose_words_are_missing_are_left_out():
    rules = [r"lost (?!nothing)\w{1,9}+ cards?", r"(?<=a )fan stopped", r"got \{3\} signals"]
    prefilter = Prefilter(rules)
    assert prefilter.candidates("all is well \ud800") == set()
    assert prefilter.candidates("we lost two cards, a fan stopped") == set(rules[:2])
    assert prefilter.candidates("got {3} signals") == {rules[2]}


def test_only_the_keywords_in_the_text_are_found():
    keywords = Keywords(["pw", "what(", "n’t", "too "])
    assert sorted(keywords.found_in("what(): it can’t")) == ["n’t", "what("]
