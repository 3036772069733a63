"""TLS that verifies the broker against one file of authorities."""

from binascii import a2b_base64

import tls

from enose.errors import EnoseError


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
