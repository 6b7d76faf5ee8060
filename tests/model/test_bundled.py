import re
import textwrap
import unicodedata
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import whowrote
from whowrote.model.bundled import LANGUAGES, bundled_path

LETTER = (Path(__file__).parents[2] / "examples" / "letter.txt").read_text(encoding="utf-8")
CARTA = (
    'Hola, ¿cómo estás? Ayer fui al médico y después comí con mi hermana. Me dijo "no te preocupes", pero estoy '
    "cansada de esperar... Mañana te llamo y te cuento qué pasó con el trabajo y con la mudanza."
)


def test_together_they_take_at_most_25_megabytes():
    assert sum(bundled_path(language).stat().st_size for language in LANGUAGES) <= 25e6


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_has_a_card_and_no_address(language):
    inspection = whowrote.inspect(language, top=1000)
    assert all(line["terms"] != "not stated" for line in inspection.card["data"])
    assert {line["words"] for line in inspection.card["accuracy"]} == {"25", "150", "all"}
    strings = [string for names in whowrote.load(language).fit.names.values() for string in names.values()]
    assert strings
    assert not [string for string in strings if re.search(r"(^|\s)@\w|\w@\w+\.|://|www\.", string)]


@pytest.mark.parametrize("text", [LETTER, CARTA])
def test_typography_does_not_move_a_result(text):
    forms = [
        text,
        text.replace("'", "’").replace('"', "”").replace("...", "…"),
        "\ufeff" + "\r\n".join(textwrap.wrap(text, 40, break_on_hyphens=False)) + "\r\n",
        unicodedata.normalize("NFD", text).replace(" ", "\xa0 "),
    ]
    answers = whowrote.profile(forms).drop("id")
    assert answers["gender_best"][0] == "female"
    assert_frame_equal(answers, pl.concat([answers.head(1)] * len(forms)))


def test_the_age_lies_in_the_age_group():
    teenage = "omg school was sooo boring today lol, i have like a million pages of math homework and my mom is mad"
    answers = whowrote.profile([teenage, *LETTER.split("\n\n")]).drop_nulls("age")
    assert answers["age_group"][0] == "10s"
    assert (answers["age"] < 20).to_list() == (answers["age_group_p_10s"] > 0.5).to_list()
    assert (answers["age"] > 30).to_list() == (answers["age_group_p_30s"] > 0.5).to_list()


def test_no_age_is_guessed_from_a_novel(real_corpus):
    answers = whowrote.profile(real_corpus("british-fiction"))
    assert answers["gender_best"].null_count() == 0
    assert answers["age_group_best"].count() == answers["age"].count() == 0
