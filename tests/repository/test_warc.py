import gzip
import itertools
import uuid

from webcrawl.core.outcomes import Reason
from webcrawl.fetch.messages import Exchange, Head
from webcrawl.repository.warc import RecordMaker, digest


def exchange(head, body=b"hello", cut_by=None):
    request = b"GET / HTTP/1.1\r\n\r\n"
    return Exchange("http://a.test/", request, Head.parse(head), body, cut_by, "192.0.2.1", 86400.5)


def maker():
    ids = itertools.count(1)
    return RecordMaker(lambda: uuid.UUID(int=next(ids)))


def response(exchange):
    return gzip.decompress(maker().response(exchange, digest(exchange.body), None)[0])


def test_a_response_record_to_the_byte():
    head = b"HTTP/1.1 200 Fine\r\nx-b: gr\xf6\xdfe\r\nContent-Length: 5\r\n\r\n"
    assert response(exchange(head)) == (
        b"WARC/1.1\r\n"
        b"WARC-Type: response\r\n"
        b"WARC-Record-ID: <urn:uuid:00000000-0000-0000-0000-000000000001>\r\n"
        b"WARC-Date: 1970-01-02T00:00:00.500000Z\r\n"
        b"WARC-Target-URI: http://a.test/\r\n"
        b"WARC-IP-Address: 192.0.2.1\r\n"
        b"WARC-Payload-Digest: sha1:VL2MMHO4YXUKFWV63YHTWSBM3GXKSQ2N\r\n"
        b"Content-Type: application/http; msgtype=response\r\n"
        b"WARC-Block-Digest: " + digest(head + b"hello").encode() + b"\r\n"
        b"Content-Length: 57\r\n\r\n" + head + b"hello\r\n\r\n"
    )


def test_headers_agree_with_a_body_that_was_chunked():
    record = response(exchange(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"))
    assert record.endswith(
        b"OK\r\nX-Crawler-Transfer-Encoding: chunked\r\nContent-Length: 5\r\n\r\nhello\r\n\r\n"
    )


def test_headers_agree_with_a_body_that_was_cut():
    head = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"
    record = response(exchange(head, cut_by=Reason.BODY_TOO_LARGE))
    assert b"WARC-Truncated: length\r\n" in record
    assert b"X-Crawler-Content-Length: 99\r\nContent-Length: 5\r\n\r\nhello" in record
