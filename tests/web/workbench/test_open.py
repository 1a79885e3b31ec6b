import json
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import contextmanager
from hashlib import sha256
from urllib.parse import urlsplit

import httpx
import pytest
from filelock import FileLock
from studies import ANNA, until
from support import need

from newscoder.project import links
from newscoder.project.project import Project
from newscoder.web.listening import network_address
from newscoder.web.workbench import https
from newscoder.web.workbench.options import OpenOptions
from newscoder.web.workbench.server import addresses

ON_THIS_MACHINE = ("--share", "--host", "127.0.0.1")


@contextmanager
def running(folder, *flags):
    """Give the owner's link, and what was printed before it."""
    command = [sys.executable, "-m", "newscoder", "open", folder, "--no-browser", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            printed = ""
            while not (found := re.search(r"\S+/enter/\S+", printed)):
                printed += (line := server.stdout.readline())
                assert line, printed
            yield found[0], printed
        finally:
            server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            server.communicate(timeout=60)


def first_page(link, **options):
    return httpx.get(link, follow_redirects=True, trust_env=False, timeout=60, **options)


def test_a_second_open_joins_the_first(project, cli):
    with running(project.folder, *ON_THIS_MACHINE, "--plain-http") as (link, printed):
        assert "without HTTPS. Anyone who can watch the network" in printed
        assert first_page(link).status_code == 200
        second = re.search(r"\S+/enter/\S+", cli("open", project.folder, "--no-browser").stderr)[0]
        assert second.split("/enter/")[0] == link.split("/enter/")[0]
        assert first_page(second).status_code == 200
        assert "is open already" in cli.error("open", project.folder, "--no-browser", *ON_THIS_MACHINE)
    assert len(list((project.folder / "backups").glob("*.sqlite"))) == 1


def test_a_study_that_another_computer_holds_is_refused(tmp_path, cli):
    (tmp_path / ".open.json").write_text(json.dumps({"machine": "office-pc", "url": ""}))
    with FileLock(tmp_path / ".lock"):
        assert "is open on the computer office-pc" in cli.error("open", tmp_path, "--no-browser")


def test_a_certificate_gives_https(tmp_path):
    need(program := shutil.which("openssl"), "openssl is not installed")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subprocess.run(
        [
            *(program, "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=workbench"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate),
        ],
        check=True,
        capture_output=True,
    )
    with running(tmp_path / "new", *ON_THIS_MACHINE, "--certificate", certificate, "--key", key) as found:
        link, printed = found
        assert link.startswith("https://127.0.0.1:")
        assert "without HTTPS" not in printed
        assert first_page(link, verify=ssl.create_default_context(cafile=certificate)).status_code == 200


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "127.0.0.1"], "Add --share"),
        ([*ON_THIS_MACHINE, "--url", "coding.test/study"], "no address of a whole site"),
        (["--certificate", "missing.pem"], "Cannot use the certificate missing.pem"),
        (["--certificate", __file__], "must be a PEM file"),
        (["--key", "key.pem"], "Add --certificate"),
    ],
)
def test_flags_that_cannot_work_are_refused_before_a_study_is_made(tmp_path, cli, flags, message):
    assert message in cli.error("open", tmp_path / "new", "--no-browser", *flags)
    assert not (tmp_path / "new").exists()


def test_a_file_or_a_port_in_use_is_refused(tmp_path, cli):
    assert "a study is a folder" in cli.error("open", __file__, "--no-browser")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "choose another --port" in cli.error("open", tmp_path, "--no-browser", "--port", port)
    with Project(tmp_path) as project:
        assert project.setting("port") == ""


@pytest.mark.parametrize(
    ("host", "options", "local", "public"),
    [
        ("0.0.0.0", {}, "https://127.0.0.1:8766", "https://10.1.2.3:8766"),
        ("0.0.0.0", {"plain_http": True}, "http://127.0.0.1:8766", "http://10.1.2.3:8766"),
        ("0.0.0.0", {"url": "https://lab.test:8766"}, "https://127.0.0.1:8766", "https://lab.test:8766"),
        ("0.0.0.0", {"url": "http://lab.test:8766"}, "http://127.0.0.1:8766", "http://lab.test:8766"),
        ("127.0.0.1", {"url": "https://Coding.test:443/"}, "http://127.0.0.1:8766", "https://coding.test"),
    ],
)
def test_plain_http_is_for_a_proxy_or_on_request(monkeypatch, host, options, local, public):
    monkeypatch.setattr("newscoder.web.workbench.server.network_address", lambda: "10.1.2.3")
    found, site = addresses(host, 8766, OpenOptions(share=True, **options))
    assert (found, site.url) == (local, public)


def test_the_address_is_the_one_that_leads_to_the_network():
    assert network_address(towards="127.0.0.1") == "127.0.0.1"


def test_sharing_is_encrypted_and_links_from_before_still_work(project):
    annas = links.new(project, ANNA)
    with running(project.folder, *ON_THIS_MACHINE) as (first, printed):
        port = urlsplit(first).port
        assert first.startswith("https://127.0.0.1:")
        certificate = ssl.get_server_certificate(("127.0.0.1", port))
        assert sha256(ssl.PEM_cert_to_DER_cert(certificate)).digest().hex(":").upper() in "".join(
            printed.split()
        )
        trusting = ssl.create_default_context(cadata=certificate)
        assert "Overview" in first_page(first, verify=trusting).text
        answer = first_page(f"http://127.0.0.1:{port}/enter/{annas}", verify=trusting)
        assert (answer.status_code, str(answer.url)) == (200, f"https://127.0.0.1:{port}/code")
        assert "set-cookie" not in answer.history[0].headers
        assert "Secure" in answer.history[1].headers["set-cookie"]
    assert not any(b"PRIVATE KEY" in file.read_bytes() for file in project.folder.rglob("*.*"))

    with running(project.folder, *ON_THIS_MACHINE) as (second, printed):
        assert "was last shared at" in " ".join(printed.split())
        assert first_page(second, verify=trusting).status_code == 200
        stale = second.split("/enter/")[0] + urlsplit(first).path
        assert first_page(stale, verify=trusting).status_code == 401

        (project.folder / ".open.json").write_text(json.dumps({"machine": "office-pc", "computer": "other"}))
        until(lambda: not is_listening(urlsplit(second).port))
    assert "office-pc" in (project.folder / ".open.json").read_text()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


NGINX = """
daemon off; pid nginx.pid; error_log stderr; events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {certificate};
        access_log off;
        client_max_body_size 500m;
        location / {{
            proxy_pass {workbench};
            proxy_set_header Host $http_host;
            proxy_read_timeout 15m;
        }}
    }}
}}
"""


def test_a_team_works_behind_nginx(project, tmp_path):
    need(program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, certificate = f"https://127.0.0.1:{port}", https.self_signed("127.0.0.1")
    options = {"verify": ssl.create_default_context(cafile=certificate), "trust_env": False, "timeout": 60}
    with running(project.folder, *ON_THIS_MACHINE, "--url", url) as (link, printed):
        workbench, secret = link.split("/enter/")
        assert workbench.startswith("http://127.0.0.1:") and "without HTTPS" not in printed
        settings = tmp_path / "nginx.conf"
        settings.write_text(NGINX.format(port=port, certificate=certificate, workbench=workbench))
        with (
            subprocess.Popen([program, "-p", tmp_path, "-c", settings]) as proxy,
            httpx.Client(base_url=url, headers={"origin": url}, **options) as owner,
        ):
            try:
                until(lambda: is_listening(port) or proxy.poll() is not None)
                assert "Secure" in owner.get(f"/enter/{secret}").headers["set-cookie"]
                assert owner.post("/team", data={"name": "Cem"}).status_code == 200
                cems = re.search(r"https://\S+/enter/[\w-]+", owner.get("/team").text)[0]
                assert str(first_page(cems, verify=options["verify"]).url) == f"{url}/code"
            finally:
                proxy.terminate()
