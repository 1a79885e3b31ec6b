"""HTTPS for a shared workbench: a certificate of our own, and a port that also understands plain HTTP."""

import asyncio
import hashlib
import ipaddress
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from socket import MSG_PEEK, socket
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from uvicorn.protocols.http.h11_impl import H11Protocol

from newscoder.core.errors import NewscoderError
from newscoder.project.opening import private_folder

_LIFE = timedelta(days=800)
"""Apple's systems refuse a certificate that is valid for more than 825 days."""
_RENEWAL = timedelta(days=90)
_HANDSHAKE = b"\x16"
_FIRST_BYTE_SECONDS = 60


def self_signed(host: str) -> Path:
    """Give a file with this computer's certificate and key. It is kept, so that a browser asks only once."""
    path = private_folder() / f"certificate-{hashlib.sha256(host.encode()).hexdigest()[:16]}.pem"
    with suppress(OSError, ValueError):
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        if kept.not_valid_before_utc < datetime.now(UTC) < kept.not_valid_after_utc - _RENEWAL:
            return path
    try:
        path.touch(mode=0o600)
        path.write_bytes(_new_certificate(host))
    except OSError as error:
        raise NewscoderError(f"Cannot write the certificate {path}: {error.strerror}.") from error
    return path


def _new_certificate(host: str) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "newscoder workbench")])
    start = datetime.now(UTC) - timedelta(days=1)
    hosts = [_general_name(each) for each in dict.fromkeys([host, "localhost", "127.0.0.1"])]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFE)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def fingerprint(certificate: Path) -> str:
    """Give the SHA-256 fingerprint, as a browser shows it."""
    found = x509.load_pem_x509_certificate(certificate.read_bytes())
    return found.fingerprint(hashes.SHA256()).hex(":").upper()


def server_context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, "")
    except OSError as error:
        cause = "" if isinstance(error, ssl.SSLError) else f" ({error.strerror})"
        raise NewscoderError(
            f"Cannot use the certificate {certificate}{cause}. It must be a PEM file, with a private key "
            "that belongs to it and has no password.",
            "If the key is in a file of its own, add --key.",
        ) from error
    return context


def either_protocol(context: ssl.SSLContext) -> type[asyncio.Protocol]:
    """Give uvicorn a protocol that tells HTTPS from HTTP by a connection's first byte.

    Links from before the study had HTTPS begin with http, and name the same port. `Access` redirects them.
    It needs a selector event loop.
    """
    waiting: set[asyncio.Task[None]] = set()

    class Either(asyncio.Protocol):
        def __init__(self, **arguments: Any) -> None:
            self.http = H11Protocol(**arguments)

        def connection_made(self, transport: Any) -> None:
            connection = transport.get_extra_info("socket").dup()
            transport.abort()  # before it has read anything
            task = asyncio.create_task(_hand_over(connection, self.http, context))
            waiting.add(task)
            task.add_done_callback(waiting.discard)

    return Either


async def _hand_over(connection: socket, http: asyncio.Protocol, context: ssl.SSLContext) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, readable.set)
    try:
        try:
            await asyncio.wait_for(readable.wait(), _FIRST_BYTE_SECONDS)
        finally:
            loop.remove_reader(connection)
        is_tls = connection.recv(1, MSG_PEEK) == _HANDSHAKE
        await loop.connect_accepted_socket(lambda: http, connection, ssl=context if is_tls else None)
    except OSError:  # the browser has left, or has not accepted the certificate yet
        connection.close()
