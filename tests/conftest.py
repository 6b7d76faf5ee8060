import os
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("WHOWROTE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_corpus(tmp_path_factory):
    """The path of a public corpus by name, unpacked if it is an archive. Skips where it is absent."""
    unpacked = {}

    def find(name):
        if (DATA / f"{name}.parquet").exists():
            return DATA / f"{name}.parquet"
        if not (DATA / f"{name}.tar.xz").exists():
            pytest.skip(f"needs the corpus {name}: set WHOWROTE_DATA to the folder that holds it")
        if name not in unpacked:
            unpacked[name] = tmp_path_factory.mktemp(name)
            with tarfile.open(DATA / f"{name}.tar.xz") as archive:
                archive.extractall(unpacked[name], filter="data")
        return unpacked[name] / name

    return find
