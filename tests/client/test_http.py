import datetime
import gzip
import ipaddress
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from skillchop import limits
from skillchop.client.http.fetcher import HttpFetcher
from skillchop.client.http.pool import proxy_for
from skillchop.client.http.requests import Reply
from skillchop.errors import SkillchopError
from skillchop.trust import SigningKey

TOKEN = "open" + "-sesame"


@pytest.fixture
def server(monkeypatch):
    """Answer each request with a function's bytes. Return the address and the requests so far."""
    monkeypatch.setattr(limits, "FETCH_PAUSE_SECONDS", 0)
    with ExitStack() as stack:

        def start(answer, tls=None):
            requests = []

            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    requests.append(self)
                    with suppress(OSError):
                        for chunk in answer(self):
                            self.wfile.write(chunk)

            running = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            if tls:
                running.socket = tls.wrap_socket(running.socket, server_side=True)
            threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(running.shutdown)
            return f"{'https' if tls else 'http'}://127.0.0.1:{running.server_port}/lab/", requests

        yield start


def reply(status=200, body=b"{}", **headers):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return [f"HTTP/1.0 {status} X\r\n{''.join(lines)}\r\n".encode(), body]


def read(address, limit=1000, **options):
    with HttpFetcher(address, **options) as fetcher:
        return fetcher.read("x.json", limit)


def failure(address, limit=1000):
    with pytest.raises(SkillchopError) as raised:
        read(address, limit)
    return raised.value


@pytest.mark.parametrize(
    ("answer", "code", "attempts"),
    [
        (reply(401), "unauthenticated", 1),
        (reply(403), "forbidden", 1),
        (reply(404), "not_found", 1),
        (reply(429), "rate_limited", 3),
        (reply(429, Retry_After=3600), "rate_limited", 1),
        (reply(503), "unavailable", 3),
        (reply(206), "unavailable", 1),
        (reply(body=b"\n<html>" * 500, Content_Type="Text/HTML; charset=x"), "unauthenticated", 1),
        (reply(Content_Length=50), "unavailable", 3),
        (reply(Content_Encoding="gzip, gzip"), "unavailable", 1),
        (
            reply(body=gzip.compress(bytes(10**6)), Content_Encoding="gzip"),
            "skillchop.limit_exceeded",
            1,
        ),
        (reply(302, Location="/lab/x.json"), "unavailable", 6),
        (reply(302, Location="/login?ticket=private"), "skillchop.redirected", 1),
        (reply(302, Location="/lab/../other/x.json"), "skillchop.redirected", 1),
        (reply(302, Location="/lab/%2e%2e/other/x.json"), "skillchop.redirected", 1),
        ([b"nonsense\r\n\r\n"], "unavailable", 3),
    ],
)
def test_each_fault_has_its_own_result(server, answer, code, attempts):
    address, requests = server(lambda request: answer)
    error = failure(address)
    assert (error.code, len(requests)) == (code, attempts)
    assert "ticket" not in error.message


def test_an_unreachable_host_is_unavailable(server):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        error = failure(f"http://127.0.0.1:{unanswered.getsockname()[1]}/")
    assert (error.code, "cannot be reached" in error.message) == ("unavailable", True)


def test_a_passing_fault_is_tried_again(server):
    answers = iter([reply(502), [], reply()])
    assert read(server(lambda request: next(answers))[0]) == b"{}"


def test_an_endless_reply_ends_at_the_limit(server):
    def endless(request):
        yield from reply()
        while True:
            yield bytes(65536)

    assert failure(server(endless)[0], limit=10**6).code == "skillchop.limit_exceeded"


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 200 OK\r\nSlow: "])
def test_a_trickling_body_or_header_ends_at_the_deadline(server, monkeypatch, start):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.3)
    over = threading.Event()

    def trickle(request):
        yield start
        while not over.wait(0.02):
            yield b"x"

    assert failure(server(trickle)[0]).code == "deadline_exceeded"
    over.set()


def test_a_large_reply_that_keeps_coming_earns_more_time(server, monkeypatch):
    monkeypatch.setattr(limits, "FETCH_SECONDS", 1)

    def slow(request):
        yield from reply(body=bytes(10**6))
        time.sleep(1.2)
        yield b"x"

    assert len(read(server(slow)[0], limit=2 * 10**6)) == 10**6 + 1


def test_threads_share_a_source_and_get_returns_pages(server):
    address, _ = server(lambda r: reply(body=f"<{r.path}>".encode(), Content_Type="text/html; x=y"))
    with HttpFetcher(address) as fetcher, ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: fetcher.get(f"{n} #.html", 100), range(20)))
    assert replies == [Reply(b"</lab/%d%%20%%23.html>" % n, "text/html") for n in range(20)]


def test_a_token_follows_a_redirect_within_the_catalog_and_goes_nowhere_else(server, monkeypatch):
    other, elsewhere = server(lambda request: reply())
    answers = iter([reply(302, Location="y.json"), reply(), reply(302, Location=other)])
    address, requests = server(lambda request: next(answers))
    monkeypatch.setenv("SKILLCHOP_TOKEN", f"{TOKEN}\n")
    monkeypatch.setenv("SKILLCHOP_TOKEN_ORIGIN", address)
    read(address)
    assert [r.headers["Authorization"] for r in requests] == [f"Bearer {TOKEN}"] * 2
    assert (failure(address).code, elsewhere) == ("skillchop.redirected", [])
    read(other)
    assert elsewhere[0].headers["Authorization"] is None


@pytest.mark.parametrize("form", ["{}?key=" + TOKEN, "{}#", "ftp://{}", "http://[{}"])
def test_an_address_that_cannot_be_used_is_not_repeated(server, form):
    address, requests = server(lambda request: reply())
    error = failure(form.format(address.replace("//", f"//me:{TOKEN}@")))
    assert (error.code, requests) == ("invalid_input", [])
    assert TOKEN not in error.message + error.hint


@pytest.mark.parametrize("ending", ["", "/", "/index.html", "/api/v1/index.json", "/#top", "/ \n"])
def test_an_address_is_read_as_people_paste_it(server, ending):
    address, requests = server(lambda request: reply())
    read(address.rstrip("/").replace("http", " HTTP") + ending)
    assert requests[0].path == "/lab/x.json"


def test_a_proxy_is_used_except_for_loopback(server, monkeypatch):
    proxy, proxied = server(lambda request: reply(body=b"proxied"))
    address, _ = server(lambda request: reply(body=b"direct"))
    monkeypatch.setenv("http_proxy", proxy.removesuffix("/lab/"))
    assert read(address) == b"direct"
    monkeypatch.setattr("skillchop.client.http.fetcher.is_loopback", lambda address: False)
    assert read(address, allow_http=True) == b"proxied"
    assert proxied[0].path == f"{address}x.json"


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("[::1]", "example.org", False),
        ("fd00::/8", "[fd12::1]:8443", True),
        ("fd00::/8", "[2001:db8::1]", False),
        ("[2001:db8::1]", "[2001:db8:0::1]", True),
        ("[2001:db8::1]:8443", "[2001:db8::1]:8443", True),
        ("localhost, 192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/24", "198.51.100.7", False),
        ("::1 .example.org", "skills.example.org", True),
        ("*.example.org", "skills.example.org", True),
        ("example.org", "badexample.org", False),
        ("example.org:8443", "example.org", False),
        ("localhost,*", "example.org", True),
        ("", "example.org", False),
    ],
)
def test_no_proxy_is_read_as_people_write_it(monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(f"https://{host}/") == (None if direct else "http://127.0.0.1:9")
    with HttpFetcher(f"https://{host}/"):  # It connects to nothing until it reads.
        pass


@pytest.mark.parametrize(
    ("status", "retry_after", "hint"),
    [
        (429, "Sun, 06 Nov 1994 09:00:00 GMT", "in 3,600 seconds"),
        (503, "Sunday, 06-Nov-94 09:00:00 GMT", "in 3,600 seconds"),
        (429, "Sun Nov  6 09:00:00 1994", "in 3,600 seconds"),
        (429, "Sun, 06 Nov 1994 07:00:00 GMT", "later"),
        (429, "Sun, 06 Nov 99999999999 07:00:00 GMT", "later"),
        (429, "soon", "later"),
    ],
)
def test_retry_after_may_be_a_date(server, status, retry_after, hint):
    answer = reply(status, Retry_After=retry_after, Date="Sun, 06 Nov 1994 08:00:00 GMT")
    address, requests = server(lambda request: answer)
    assert failure(address).hint == f"try again {hint}"
    assert len(requests) == (limits.FETCH_ATTEMPTS if hint == "later" else 1)


@pytest.mark.only_on("linux")
def test_a_certificate_must_be_one_that_the_system_trusts(server, tmp_path, monkeypatch):
    pem = SigningKey.generate().pem
    key = serialization.load_pem_private_key(pem, None)
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    (file := tmp_path / "own.pem").write_bytes(
        certificate.public_bytes(serialization.Encoding.PEM) + pem
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(file)
    address, _ = server(lambda request: reply(), tls)
    assert "certificate" in failure(address).message
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert read(address) == b"{}"
