"""Corpora and vocabularies behind servers on loopback, which sometimes fail."""

import collections
import email.utils
import http.server
import json
import re
import threading
import time
import traceback
import urllib.parse

import corpora
import fsspec
import huggingface_hub
import pytest
from click.testing import CliRunner
from corpora import by_document
from huggingface_hub import constants
from processes import run_python

import tf_bertprep as bp
from tf_bertprep._base import network
from tf_bertprep.cli import main

COMMIT = "c" * 40


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    """The clients pause before tries of their own, too."""
    monkeypatch.setattr(network, "PAUSES", (0, 0, 0, 0))
    monkeypatch.setattr("time.sleep", lambda _: None)


class Hub(http.server.ThreadingHTTPServer):
    """Serves `files` as the repository a/b, and at /plain. `faults` maps a pattern to statuses."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubRequest)
        self.files, self.faults, self.requests = {}, {}, collections.Counter()
        self.limit_headers = {}  # Of an answer with the status 429.
        self.url = f"http://127.0.0.1:{self.server_port}"

    def answer(self, address):
        path, query = address.path, address.query
        for pattern, statuses in self.faults.items():
            if re.search(pattern, path) and (status := next(statuses, None)):
                return status, b"no"
        if found := re.fullmatch(r"/api/datasets/a/b/tree/\w+/?(.*)", path):
            return 200, json.dumps(self.listed(found[1], "recursive=t" in query.lower())).encode()
        if re.fullmatch(r"/api/datasets/a/b(/revision/\w+)?", path):
            return 200, json.dumps({"id": "a/b", "sha": COMMIT}).encode()
        name = re.sub(r"^(/plain|(/datasets)?/a/b/resolve/\w+)/", "", path)
        return (200, self.files[name]) if name in self.files else (404, b"")

    def listed(self, folder, is_recursive):
        entries = {"data": {"type": "directory", "size": 0}}
        entries |= {name: {"type": "file", "size": len(data)} for name, data in self.files.items()}
        return [
            entry | {"path": name, "oid": "0" * 40}
            for name, entry in entries.items()
            if name.rpartition("/")[0] == folder or (is_recursive and not folder)
        ]


class HubRequest(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        address = urllib.parse.urlsplit(urllib.parse.unquote(self.path))
        self.server.requests["api" if address.path.startswith("/api") else "file"] += 1
        status, body = self.server.answer(address)
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hash(body):x}"', "Accept-Ranges": "bytes"}
        if status == 200 and (
            asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        ):
            first, last = int(asked[1]), min(int(asked[2]), len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            status, body = 206, body[first : last + 1]
        if status == 404:
            headers["X-Error-Code"] = "EntryNotFound"
        if status == 429:
            headers |= self.server.limit_headers
        self.server.requests["bytes"] += len(body) * (self.command == "GET")
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": server.url, "token": False})
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


@pytest.fixture
def published(hub, tmp_path, documents):
    """Puts 100 Parquet files on the hub, and returns their batches."""
    (tmp_path / "data").mkdir()
    for i in range(100):
        path = corpora.write(tmp_path / f"data/{i:03}.parquet", documents[i : i + 1])
        hub.files[f"data/{path.name}"] = path.read_bytes()
    return list(corpora.dataset(tmp_path / "data"))


def test_hub_takes_a_handful_of_calls_and_passing_failures_are_tried_again(hub, published):
    batches = corpora.dataset("hf://datasets/a/b/data")
    hub.faults = {"050": iter([429] * 7), "070": iter([503] * 7)}
    corpora.assert_same_batches(batches, published)
    assert [list(each) for each in hub.faults.values()] == [[], []]
    assert hub.requests["api"] <= 8
    assert hub.requests["file"] <= 3 * 100 + 14
    assert f"@{COMMIT}/" in batches._engine.components[0].source.name


@pytest.mark.parametrize(
    ("status", "kind", "message"),
    [
        (403, PermissionError, r"050\.parquet.*403.*token"),
        (503, ConnectionError, r"050\.parquet.*5 times.*503"),
    ],
)
def test_lasting_failure_in_a_pass_is_the_networks_own(hub, published, status, kind, message):
    batches = corpora.dataset("hf://datasets/a/b/data")
    hub.faults, hub.requests["file"] = {"050": iter([status] * 999)}, 0
    with pytest.raises(kind, match=message):
        list(batches)
    assert hub.requests["file"] <= 100 + 5 * 6


def test_gated_repository_speaks_of_the_token(hub):
    hub.faults = {"": iter([401] * 99)}
    with pytest.raises(PermissionError, match="token"):
        corpora.dataset("hf://datasets/a/b/data/*.parquet")


def test_query_is_no_part_of_a_name(hub, tmp_path, tiny):
    bp.Vocab(tiny.tokens, lower_case=False).save(tmp_path)
    for name in ("a.csv", "a.txt.gz"):
        corpora.write(tmp_path / name, [[[5, 6]]])
    hub.files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for name in ("a.csv?download=true", "a.txt.gz?x"):
        assert by_document(f"{hub.url}/plain/{name}") == [[5, 6]]
    assert not bp.Vocab.load(f"{hub.url}/plain/vocab.txt?download=true").lower_case


def with_secrets(hub, name):
    return f"{hub.url}/plain/{name}?signature=SECRET1".replace("://", "://user:SECRET2@")


@pytest.mark.filterwarnings("default")
def test_password_and_query_are_not_stored_or_printed(hub, tmp_path):
    hub.files = {"a.jsonl": b'{"text": "w5 w6"}\n{\n'}
    url, vocab = with_secrets(hub, "a.jsonl"), tmp_path / "vocab"
    corpora.vocab().save(vocab)
    with pytest.warns(UserWarning, match=r"plain/a\.jsonl, line 2") as warned:
        manifest = bp.prepare(url, vocab, tmp_path / "out", on_bad="skip")
    assert manifest["corpus"][0]["path"] == f"{hub.url}/plain/a.jsonl"
    batches = corpora.dataset(url, on_bad="skip")
    texts = [warned[0].message, batches.state_dict(), batches.seen()]
    texts.append((tmp_path / "out/manifest.json").read_text())
    for command in (["stats"], ["stats", "--json"], ["show"]):
        for on_bad in ("skip", "error"):
            flags = [url, f"--vocab={vocab}", f"--on-bad={on_bad}"]
            texts.append(CliRunner().invoke(main, [*command, *flags]).output)
            assert "a.jsonl" in texts[-1]
    assert [text for text in texts if "SECRET" in str(text)] == []


@pytest.mark.parametrize("status", [None, 400, 403, 404, 503])
def test_password_and_query_are_in_no_traceback(hub, tmp_path, status):
    hub.files = {"a.jsonl": b"{\n", "vocab.txt": b"a\tb\n"}
    hub.faults = {"": iter([status] * 999)}
    url = with_secrets(hub, "a.jsonl")
    for call in [
        lambda: corpora.dataset(url),
        lambda: bp.numpy.pretraining_dataset(url),
        lambda: bp.prepare(url, corpora.vocab(), tmp_path),
        lambda: bp.learn_vocab(url, size=99),
        lambda: bp.numpy.load_shards(url),
        lambda: bp.Vocab.load(with_secrets(hub, "vocab.txt")),
    ]:
        with pytest.raises((OSError, ValueError, TypeError)) as raised:
            call()
        assert "SECRET" not in "".join(traceback.format_exception(raised.value))


def test_shuffled_pass_downloads_each_byte_about_once(hub, tmp_path):
    path = corpora.write(tmp_path / "a.jsonl", corpora.numbered([1] * 10_000), spaces=2000)
    hub.files = {"a.jsonl": path.read_bytes()}
    batches = corpora.dataset(f"{hub.url}/plain/a.jsonl")
    hub.requests.clear()
    corpora.assert_same_batches(batches, corpora.dataset(path))
    assert hub.requests["bytes"] < 1.1 * path.stat().st_size
    assert hub.requests["file"] < 1.5 * path.stat().st_size / 2**18


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for_up_to_a_limit(hub, monkeypatch, as_date):
    def limit(seconds):
        date = email.utils.formatdate(time.time() + seconds, usegmt=True)
        hub.faults, hub.limit_headers = (
            {"": iter([429])},
            {"Retry-After": date if as_date else seconds},
        )

    hub.files, pauses = {"a.txt": b"w5"}, []
    monkeypatch.setattr("time.sleep", pauses.append)
    read = network.patiently
    limit(60)
    assert read("u", lambda: fsspec.filesystem("http").cat_file(f"{hub.url}/plain/a.txt")) == b"w5"
    assert max(pauses) == pytest.approx(60, abs=5)
    limit(86_400)
    with pytest.raises(ConnectionError, match=r"pause of 86,\d+ s"):
        read("u", lambda: fsspec.filesystem("http").cat_file(f"{hub.url}/plain/a.txt"))


def test_lost_connection_is_known_by_its_type_and_not_by_its_name(hub):
    class ConnectedGraphError(Exception):
        pass

    def fail():
        raise ConnectedGraphError

    with pytest.raises(ConnectedGraphError):
        network.patiently("u", fail)
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ConnectionError, match="failed 5 times"):
        corpora.dataset(f"{hub.url}/plain/a.txt")


@pytest.mark.parametrize("status", [403, 503])
def test_config_that_cannot_be_fetched_is_not_taken_for_absent(hub, tmp_path, tiny, status):
    bp.Vocab(tiny.tokens, lower_case=False).save(tmp_path / "v")
    hub.files = {path.name: path.read_bytes() for path in (tmp_path / "v").iterdir()}
    hub.faults = {"tokenizer_config": iter([status] * 999)}
    for source in (f"{hub.url}/plain/vocab.txt", "a/b"):
        with pytest.raises(OSError, match=rf"tokenizer_config\.json.*{status}"):
            bp.Vocab.load(source)
    hub.faults = {}
    assert not bp.Vocab.load("a/b").lower_case


def test_hub_that_is_gone_hides_no_setting_unless_offline_mode_is_on(hub, tiny, monkeypatch):
    hub.files = {
        "vocab.txt": "\n".join(tiny.tokens).encode(),
        "tokenizer_config.json": b'{"do_lower_case": false}',
    }
    for name in hub.files:
        huggingface_hub.hf_hub_download("a/b", name)
    hub.shutdown()
    hub.server_close()
    with pytest.raises(OSError, match=r"did not answer for \w+\.json.*HF_HUB_OFFLINE"):
        bp.Vocab.load("a/b")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    offline = bp.Vocab.load("a/b")
    assert (offline.tokens, offline.lower_case) == (tiny.tokens, False)


@pytest.fixture(scope="module")
def s3_server():
    """Gives its address, and a list of statuses with which it answers the next reads of files."""
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    moto, faults = DomainDispatcherApplication(create_backend_app), []

    def serve(request, respond):
        if not (faults and "HTTP_RANGE" in request):
            return moto(request, respond)
        status = faults.pop()
        respond(f"{status} No", [])
        return [b"<Error><Code>%b</Code></Error>" % (b"AccessDenied" if status == 403 else b"Busy")]

    server = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield f"http://127.0.0.1:{server.port}", faults
    server.shutdown()


@pytest.fixture
def bucket(monkeypatch, s3_server):
    settings = {"endpoint_url": s3_server[0], "key": "test", "secret": "test"}
    settings["config_kwargs"] = {"retries": {"total_max_attempts": 1}}
    monkeypatch.setitem(fsspec.config.conf, "s3", settings)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    store = fsspec.filesystem("s3")
    store.makedirs("corpora", exist_ok=True)
    return store


def test_s3_that_fails_in_a_pass(bucket, s3_server, tmp_path, documents):
    path, faults = corpora.write(tmp_path / "c.jsonl.gz", documents), s3_server[1]
    bucket.pipe("corpora/failing/c.jsonl.gz", path.read_bytes())
    batches, expected = corpora.dataset("s3://corpora/failing"), corpora.dataset(path)
    faults += [429, 503]
    corpora.assert_same_batches(batches, expected)
    for statuses, kind in [([403], PermissionError), ([503] * 5, ConnectionError)]:
        assert faults == []
        faults += statuses
        with pytest.raises(kind, match=rf"c\.jsonl\.gz.*{statuses[0]}"):
            list(batches)


def test_odd_keys_on_s3(bucket):
    for key, text in {"a//b.txt": b"w5", "z": b"", "z/c.txt": b"w6"}.items():
        bucket.pipe_file(f"corpora/odd/{key}", text)
    assert by_document("s3://corpora/odd") == [[5], [6]]
    assert by_document("s3://corpora/odd/z") == [[6]]
    bp.prepare("s3://corpora/odd", corpora.vocab(), "s3://corpora/run[1]")
    assert len(list(bp.numpy.load_shards("s3://corpora/run[1]"))) == 1
    assert not any("unfinished" in key for key in bucket.find("corpora"))


def test_s3_is_read_and_written_as_a_folder_is(tmp_path, bucket, documents):
    local = tmp_path / "corpus"
    (local / "deep").mkdir(parents=True)
    for i, name in enumerate(["a.txt", "b.jsonl", "deep/c.jsonl.zst", "deep/d.parquet", "e.csv"]):
        corpora.write(local / name, documents[i::5], spaces=300)
    (local / "README.md").write_text("w5")
    bucket.put(str(local), "corpora/text", recursive=True)
    there, here = (
        [f"{folder}/**/*.{kind}*" for kind in ("txt", "jsonl", "parquet", "csv")]
        for folder in ("s3://corpora/text", local)
    )
    corpora.assert_same_batches(corpora.dataset(there), corpora.dataset(here))

    on_disk = bp.prepare(here, corpora.vocab(), tmp_path / "out", epochs=2)
    for _ in range(2):
        remote = bp.prepare(there, corpora.vocab(), "s3://corpora/out", epochs=2)
        assert remote["shards"] == on_disk["shards"]
        bucket.rm(f"corpora/out/{remote['shards'][0]['name']}")
    assert bp.Vocab.load("s3://corpora/out") == corpora.vocab()

    batches = corpora.dataset("s3://corpora/text/b.jsonl")
    bucket.pipe("corpora/text/b.jsonl", (local / "b.jsonl").read_bytes().replace(b"w1", b"w2"))
    with pytest.raises(ValueError, match=r"b\.jsonl had .* has changed"):
        list(batches)


@pytest.mark.usefixtures("tiny_blocks")
def test_store_on_s3_has_the_bytes_of_a_local_one(tmp_path, bucket, documents):
    path = corpora.write(tmp_path / "c.txt", documents[:40])
    local, remote = (
        bp.prepare(path, corpora.vocab(), output, format="tokens", documents="file")
        for output in (tmp_path / "store", "s3://corpora/store")
    )
    assert remote == local
    for name in local["files"]:
        assert bucket.cat(f"corpora/store/{name}") == (tmp_path / "store" / name).read_bytes()


def test_missing_package_for_a_url_is_named():
    code = """
        import sys
        import tf_bertprep as bp

        sys.modules["aiohttp"] = None
        try:
            bp.Vocab.load("https://127.0.0.1/vocab.txt")
        except ModuleNotFoundError as error:
            print(error)
    """
    assert "pip install aiohttp" in run_python(code)
    with pytest.raises(ModuleNotFoundError, match="adlfs"):
        corpora.dataset("abfs://container/corpus")
