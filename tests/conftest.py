import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ["NO_GCE_CHECK"] = "true"  # or google-auth, under TFDS, looks for a metadata server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The public corpora, which are not part of the project."""
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the public corpora in ../shared/data are not here")
    return data


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample corpus, prepared with the defaults. Tests must leave it unchanged."""
    import mtprep

    out = tmp_path_factory.mktemp("sample") / "prepared"
    return mtprep.prepare("sample", src="de", tgt="en", out=out, quiet=True)
