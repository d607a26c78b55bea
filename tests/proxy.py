"""nginx, with the sites that the docs give."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from benchmarks.processes import kill_with_children
from tests.services import wait_for

ROOT = Path(__file__).parent.parent


@contextmanager
def running(*command):
    process = psutil.Popen(list(map(str, command)), cwd=ROOT)
    try:
        yield process
    finally:
        kill_with_children(process)


@contextmanager
def worker(workspace):
    def signs_of_life():
        return set(workspace.path.glob("cache/jobs/worker-*.lock"))

    before = signs_of_life()
    with running(sys.executable, "cli.py", "worker"):
        wait_for(lambda: signs_of_life() - before)
        yield


@contextmanager
def proxy(folder, port, servers, sign_on_port=None):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs nginx")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    files = "-keyout key.pem -out chain.pem"
    subprocess.run(f"{certificate} {files}".split(), cwd=folder, check=True, capture_output=True)
    recipes = (ROOT / "docs/deployment.md").read_text()
    site, sign_on = re.findall(r"```nginx\n(.*?)```", recipes, re.DOTALL)[:2]
    if sign_on_port:
        site = site.partition("location /")[0] + sign_on.replace("4180", str(sign_on_port)) + "}"
    upstream = "".join(f"server {url.removeprefix('http://')};" for url in servers)
    site = site.replace("server 127.0.0.1:8050;", upstream).replace("/etc/ssl/atlas", str(folder))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    alone = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ {scratch} {site} }}")
    with running(nginx, "-e", "stderr", "-c", folder / "nginx.conf"):
        wait_for((folder / "nginx.pid").exists)
        yield
