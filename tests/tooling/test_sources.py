"""debian_source's choice between a Debian mirror and upstream, both on a local server."""

import hashlib
import os
import shutil
import subprocess

import pytest

from tests.tooling.archives import tarball
from tools.checkout import BAZEL, ROOT

DEBIAN = "/debian/pool/main/s/sample/sample_1.0.orig.tar.xz"
UPSTREAM = "/maker/Sample/archive/abc123.tar.gz"
SOURCE = "int answer = 42;\n"
# Debian's tarballs may lack a top folder; GitHub's always have one.
DEBIAN_ARCHIVE = tarball({"src/a.c": SOURCE, "unused.txt": ""}, "xz")
UPSTREAM_ARCHIVE = tarball({"Sample-abc123/src/a.c": SOURCE, "Sample-abc123/BUILD": "?"}, "gz")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def fetch(tmp_path, server, path_without):
    """Fetches @sample in a workspace of its own. Returns Bazel's result."""
    # The space is for the launcher, which has to pass arguments on whole.
    workspace = tmp_path / "a workspace"
    shutil.copytree(ROOT / "platforms", workspace / "platforms")
    shutil.copy(ROOT / ".bazelrc", workspace)
    (workspace / "BUILD.bazel").touch()
    (workspace / "sample.BUILD").write_text('exports_files(["src/a.c"])')
    listing = f"{sha256(SOURCE.encode())}  src/a.c\n"
    (workspace / "WORKSPACE").write_text(f"""\
load("//platforms/third_party:debian.bzl", "debian_source")
debian_source(
    name = "sample",
    archive = "sample_1.0.orig.tar.xz",
    archive_sha256 = "{sha256(DEBIAN_ARCHIVE)}",
    build_file = "//:sample.BUILD",
    files_sha256 = "{sha256(listing.encode())}",
    github = "maker/Sample",
    keep = ["src"],
    ref = "abc123",
)
""")
    # Installs Bazel while the real GitHub is still in force.
    subprocess.run([BAZEL, "--version"], capture_output=True, check=False)

    def run(has_mirror: bool = True) -> subprocess.CompletedProcess[str]:
        environment = {
            **os.environ,
            "PATH": str(path_without("apt-get")),
            "WICK_DEBIAN_MIRROR": f"{server.url}/debian/" if has_mirror else "",
            "WICK_GITHUB_URL": server.url,
        }
        startup = ["--batch", f"--output_base={tmp_path}/out"]
        query = ["query", "--repository_cache=", "deps(@sample//:src/a.c, 0)"]
        return subprocess.run(
            [BAZEL, *startup, *query],
            cwd=workspace,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize(
    ("has_mirror", "on_mirror", "requests"),
    [
        pytest.param(True, {DEBIAN: DEBIAN_ARCHIVE}, [DEBIAN], id="mirror"),
        pytest.param(True, {}, [DEBIAN, UPSTREAM], id="dropped-by-mirror"),
        pytest.param(True, {DEBIAN: b"damaged"}, [DEBIAN, UPSTREAM], id="damaged-on-mirror"),
        pytest.param(False, {}, [UPSTREAM], id="no-mirror"),
    ],
)
def test_every_route_gives_the_same_files(fetch, server, tmp_path, has_mirror, on_mirror, requests):
    server.files = {UPSTREAM: UPSTREAM_ARCHIVE, **on_mirror}
    result = fetch(has_mirror)
    assert result.returncode == 0, result.stderr
    assert server.requests == requests
    repository = tmp_path / "out/external/sample"
    assert (repository / "src/a.c").read_text() == SOURCE
    added_by_bazel = {"REPO.bazel", "WORKSPACE"}
    assert set(os.listdir(repository)) - added_by_bazel == {"BUILD.bazel", "src"}


def test_upstream_files_that_differ_are_refused(fetch, server):
    server.files = {UPSTREAM: tarball({"Sample-abc123/src/a.c": "int answer = 43;\n"}, "gz")}
    result = fetch()
    assert result.returncode != 0
    assert "The files of @sample have the digest" in result.stderr


def test_with_no_source_the_error_says_what_to_do(fetch):
    result = fetch()
    assert result.returncode != 0
    assert "set WICK_GITHUB_URL" in result.stderr
