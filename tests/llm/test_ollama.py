"""The whole path against a real Ollama. Its tiny model tests the path, and is no evidence of accuracy."""

import json
import os
import shutil
import socket
import subprocess
import time

import huggingface_hub
import pandas as pd
import psutil
import pytest
from support import PROTEST, need, toy_frame

WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 512


@pytest.fixture
def ollama(tmp_path):
    """Start a server of our own, with the model `tiny`, and give its endpoint."""
    need(program := shutil.which("ollama"), "ollama is not installed")
    try:
        weights = huggingface_hub.snapshot_download(WEIGHTS, allow_patterns=["*.json", "model.safetensors"])
    except OSError:
        need(False, f"{WEIGHTS} cannot be downloaded")
    home = shutil.copytree(weights, tmp_path / "ollama")  # it follows no links
    (home / "Modelfile").write_text("FROM .\nPARAMETER num_thread 1\n", encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {"HOST": host, "MODELS": home / "models", "CONTEXT_LENGTH": CONTEXT, "NO_CLOUD": 1}
    environment = os.environ | {"HOME": str(home)} | {f"OLLAMA_{k}": str(v) for k, v in settings.items()}
    place = {"env": environment, "cwd": home, "stdout": subprocess.DEVNULL}
    server = psutil.Popen([program, "serve"], **place)
    try:
        while subprocess.run([program, "list"], **place).returncode:
            assert server.poll() is None
            time.sleep(0.3)
        subprocess.run([program, "create", "tiny"], check=True, **place)
        yield f"http://{host}/v1"
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()
        shutil.rmtree(home)


def test_whole_path(cli, ollama, codebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy_frame(15, seed=1).to_csv("study.csv", index=False)
    archive = toy_frame(6, seed=2)[["id", "text"]]
    archive.loc[6] = ["long", " ".join([*toy_frame(45).query("protest == 0")["text"], PROTEST[1]])]
    archive.to_csv("archive.csv", index=False)
    train = ("train", "study.csv", "--system", "fast", "--codebook", codebook, "--endpoint", ollama)
    assert "ollama pull tinny" in cli.error(*train, "--llm", "tinny", "--out", "model")

    report = cli.json(*train, "--llm", "tiny", "--out", "model")
    usage = report["language_models"][0]["usage"]
    assert (usage["texts"], usage["with_logprobs"], usage["abstained"], usage["shortened"]) == (15, 15, 0, 0)
    assert report["variables"]["topic"]["second_coder"]["hints_macro_f1"] is not None

    said = cli.json("code", "model", "archive.csv", "--ask", 1, "--endpoint", ollama, "--out", "coded.csv")
    usage = said["language_models"][0]["usage"]
    assert (usage["texts"], usage["shortened"]) == (7, 0)  # the context was widened for the long one
    cli("code", "model", "archive.csv", "--ask", 1, "--out", "without-server.csv")
    assert pd.read_csv("without-server.csv").equals(pd.read_csv("coded.csv"))

    cli("train", "--system", "llm:tiny", "--codebook", codebook, "--out", "alone")
    archive[:3].to_csv("few.csv", index=False)
    cli("code", "alone", "few.csv", "--evidence", "--with-text", "--endpoint", ollama, "--out", "few.jsonl")
    rows = list(map(json.loads, (tmp_path / "few.jsonl").read_text("utf-8").splitlines()))
    assert len(rows) == 3 and all((row["topic_evidence"] or "") in row["text"] for row in rows)
    assert {row["topic"] for row in rows} & {"health", "money", "sport"}
