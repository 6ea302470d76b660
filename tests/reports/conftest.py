import pytest

import mtprep

# Text that a browser, a terminal or rich would act on if it were not kept as text.
UNRULY = (
    '</script><img src="x" onerror="document.title=1"> {{ 7*7 }} &amp; [bold]x[/bold] [/] :smile: '
    "\x1b[31m \u202eumgekehrt"
)


@pytest.fixture(scope="session")
def unruly():
    return UNRULY


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    def prepare(source, **options):
        options = {"src": "de", "tgt": "en", "quiet": True, **options}
        return mtprep.prepare(source, out=tmp_path_factory.mktemp("report"), **options)

    return prepare


@pytest.fixture(scope="session")
def noisy_pairs(sample_pairs):
    """The sample, with pairs for each basic rule and a word that spells a special token."""
    extra = [(UNRULY, "first"), (UNRULY, "first"), ("", "nothing"), ("lang " * 150, "long " * 120)]
    extra += [("Ja", "yes " * 12), ("<s> eins", "<s> one"), ("<s> zwei", "<s> two")]
    return [*sample_pairs[:400], *extra, *sample_pairs[400:]]


@pytest.fixture(scope="session")
def noisy(prepared, noisy_pairs):
    return prepared(noisy_pairs, tokenizer="whitespace", valid=60, max_len=20)
