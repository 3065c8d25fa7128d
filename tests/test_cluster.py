"""Search servers' failures, credentials and other people's indexes, through both official clients."""

import json
import logging
import ssl
import time

import pytest
import trustme
from conftest import DATA
from proxy import Proxy
from test_corpus_contract import filled_at, new_location, texts

from kaqa import KaqaError, Query, open_corpus
from kaqa.errors import Unavailable
from kaqa.pipeline import knowledge_for
from kaqa.records import Passage
from kaqa.search import connection
from kaqa.search.address import Address

GOAT = [Passage("One goat climbs.", "Goat")]
BUSY = {"status": 429, "error": {"type": "rejected_execution_exception"}}
CHEESE = ["Mice are said to love cheese."]


@pytest.fixture(params=[False, True], ids=["opensearch-py", "elasticsearch-py"])
def proxy(request, search_server, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)
    with Proxy(search_server.url, request.param) as proxy:
        yield proxy


def indexes(proxy, location):
    return proxy.upstream.get(f"/{Address.parse(location).name}*").json()


def first_query(change):
    return "_msearch", lambda status, body: (
        status,
        {"responses": [change(body["responses"][0]), *body["responses"][1:]]},
    )


def first_item(item):
    return "_bulk", lambda status, body: (status, {"items": [{"create": item}, *body["items"][1:]]})


def test_a_busy_server_is_asked_again_until_patience_ends(proxy):
    proxy.faults += [("_bulk", lambda *_: (429, BUSY)), first_item(BUSY)]
    corpus = filled_at(new_location(proxy.url))
    proxy.faults += [("_msearch", lambda *_: (429, BUSY)), first_query(lambda _: BUSY)]
    assert [hits[0].title for hits in corpus.search([Query("cheese"), Query("freezer")])] == ["Mouse", "Ice cream"]
    sizes = [int(headers["content-length"]) for path, headers in proxy.seen if "_bulk" in path]
    assert sizes[0] == sizes[1] > 5 * sizes[2] and not proxy.faults
    proxy.faults += [("_msearch", lambda *_: (429, BUSY))] * 8
    with pytest.raises(Unavailable, match="429"):
        texts(corpus, "cheese")


@pytest.mark.parametrize(
    "change",
    [
        lambda response: response | {"timed_out": True},
        lambda response: response | {"_shards": {"total": 2, "successful": 1, "failed": 1}},
        lambda response: response | {"_shards": {"total": 2, "successful": 1, "failed": 0}},
        lambda _: {"status": 503, "error": {"type": "search_phase_execution_exception"}},
    ],
)
def test_a_partial_result_is_an_error(proxy, change):
    corpus = filled_at(new_location(proxy.url))
    proxy.faults.append(first_query(change))
    with pytest.raises(Unavailable):
        texts(corpus, "cheese")
    assert texts(corpus, "cheese") == CHEESE


def test_one_rejected_sentence_fails_the_run_and_leaves_nothing(proxy):
    corpus = filled_at(location := new_location(proxy.url))
    before = indexes(proxy, location)
    proxy.faults.append(first_item({"status": 400, "error": {"type": "mapper_parsing_exception"}}))
    with pytest.raises(KaqaError, match="mapper_parsing_exception"):
        corpus.add(GOAT, replace=True)
    assert indexes(proxy, location) == before


def test_a_slow_server_times_out(proxy, monkeypatch):
    filled_at(location := new_location(proxy.url))
    monkeypatch.setenv("KAQA_SEARCH_TIMEOUT", "0.5")
    proxy.faults.append(("_msearch", lambda *reply: time.sleep(1) or reply))
    with pytest.raises(Unavailable, match="Timeout"):
        texts(open_corpus(location), "cheese")


def test_other_peoples_indexes_are_never_touched(proxy):
    location = new_location(proxy.url)
    name = Address.parse(location).name
    proxy.upstream.put(f"/{name}")
    with pytest.raises(KaqaError, match="not made by kaqa"):
        open_corpus(location).add(GOAT, replace=True)
    proxy.upstream.delete(f"/{name}")

    corpus = filled_at(location)
    [own] = indexes(proxy, location).values()
    proxy.upstream.put(f"/{name}.backup", json={"mappings": own["mappings"], "aliases": {f"{name}.backup.loading": {}}})
    corpus.add(GOAT)
    assert set(indexes(proxy, location)) == {corpus.contents().revision, f"{name}.backup"}


@pytest.mark.parametrize("existing", [False, True])
def test_of_two_runs_at_once_the_later_fails_and_the_earlier_is_kept(proxy, existing):
    location = new_location(proxy.url)
    corpus = filled_at(location) if existing else open_corpus(location)

    def overtaken():
        open_corpus(location).add(GOAT)
        yield Passage("One sheep sleeps.", "Sheep")

    with pytest.raises(KaqaError):
        corpus.add(overtaken())
    assert texts(corpus, "goat sheep") == ["One goat climbs."]
    assert len(indexes(proxy, location)) == 1


def test_shard_settings_are_set_and_kept(proxy):
    location = new_location(proxy.url)
    open_corpus(location, shards=3, replicas=0).add(GOAT)
    filled_at(location)
    [settings] = (index["settings"]["index"] for index in indexes(proxy, location).values())
    assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("3", "0")


def test_the_key_is_sent_and_shows_nowhere(proxy, cli, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("KAQA_SEARCH_API_KEY", "s3cret")
    filled_at(location := new_location(proxy.url))
    assert {headers["authorization"] for _, headers in proxy.seen} == {"ApiKey s3cret"}
    proxy.faults.append(
        ("_msearch", lambda *_: (401, {"error": {"type": "security_exception", "reason": "key s3cret"}}))
    )
    refusal = cli("corpus", "search", "milk", "--corpus", location).refusal()
    assert "KAQA_SEARCH_API_KEY" in refusal and "s3cret" not in refusal
    assert "ApiKey s3cret" not in caplog.text


def test_credentials_in_a_url_are_refused_unrepeated(cli):
    for command in (["corpus", "search", "milk"], ["augment", DATA / "questions.jsonl"]):
        refusal = cli(*command, "--corpus", "http://me:s3cret@127.0.0.1:9200").refusal()
        assert "may not hold credentials" in refusal and "s3cret" not in refusal


def test_a_readers_folder_does_not_decide_where_credentials_go(write, tmp_path, monkeypatch):
    url = "http://127.0.0.1:9200/theirs"
    write("reader.json", json.dumps({"format": "kaqa reader", "version": 1, "knowledge": {"corpus": url}}))
    assert knowledge_for(tmp_path).corpus == url
    monkeypatch.setenv("KAQA_SEARCH_API_KEY", "s3cret")
    with pytest.raises(KaqaError, match="--corpus"):
        knowledge_for(tmp_path)
    assert knowledge_for(tmp_path, corpus=url).corpus == url


def test_tls_needs_the_certificate_authority(search_server, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for as_elasticsearch in (False, True):
        with Proxy(search_server.url, as_elasticsearch, context) as proxy:
            monkeypatch.delenv("KAQA_SEARCH_CA_CERTS", raising=False)
            with pytest.raises(Unavailable, match="SSLError"):
                filled_at(new_location(proxy.url))
            monkeypatch.setenv("KAQA_SEARCH_CA_CERTS", str(tmp_path / "ca.pem"))
            assert texts(filled_at(new_location(proxy.url)), "cheese") == CHEESE


def test_addresses():
    assert Address.parse("http://localhost:9200") == ("http://localhost:9200", "kaqa-sentences")
    assert Address.parse("https://example.org/search/wiki/") == ("https://example.org:443/search", "wiki")
    for wrong in (
        "http://localhost:9200/*",
        "http://localhost:9200/_all",
        "http://localhost:9200/a,b",
        "http://localhost:x",
    ):
        with pytest.raises(KaqaError):
            Address.parse(wrong)
