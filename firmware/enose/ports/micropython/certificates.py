"""TLS that verifies the broker against one file of authorities, and the heap that it needs."""

from binascii import a2b_base64

import tls

from enose.errors import EnoseError

BUFFER_BYTES = (16_736, 4448, 2560)  # what mbedTLS takes in one piece: for input, output and the handshake


def context(ca_file: str | None) -> tls.SSLContext:
    if not ca_file:
        raise EnoseError("a board has no certificates of its own: set mqtt.ca_file to the broker's CA")
    verifier = tls.SSLContext(tls.PROTOCOL_TLS_CLIENT)
    verifier.verify_mode = tls.CERT_REQUIRED
    with open(ca_file) as file:
        # Not every port reads PEM, so each certificate is given as DER.
        for block in file.read().split("-----BEGIN CERTIFICATE-----")[1:]:
            verifier.load_verify_locations(a2b_base64(block.split("-")[0]))
    return verifier


def reserve() -> list[bytearray]:
    """Hold the heap for the next connection, or small objects would break it up."""
    held = []
    for size in BUFFER_BYTES:
        try:
            held.append(bytearray(size))
        except MemoryError:
            pass  # the next connection finds out whether it has room
    return held
