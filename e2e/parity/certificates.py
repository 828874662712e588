"""A throwaway certificate authority, made with openssl."""

import ssl

from e2e.cluster import run

SERVER_NAMES = "DNS:api.cluster.test,IP:127.0.0.1,IP:0.0.0.0"
# Like those of older EKS clusters, which Python's default checks reject from 3.13 on.
NO_KEY_IDENTIFIERS = "subjectKeyIdentifier=none\nauthorityKeyIdentifier=none\n"


def make_certificates(folder):
    """Writes NAME.crt and NAME.key for `ca`, `other-ca`, `server`, `ann` and `bob`."""

    def make(name, extensions, *signer):
        (folder / "extensions").write_text(NO_KEY_IDENTIFIERS + extensions)
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", f"{name}.key"]
        request = run(["openssl", "req", "-new", *key, "-subj", f"/CN={name}"], cwd=folder).stdout
        sign = ["openssl", "x509", "-req", "-days", "2", "-extfile", "extensions", "-out", f"{name}.crt", *signer]
        run(sign, input=request, cwd=folder)

    for name in ("ca", "other-ca"):
        make(name, "basicConstraints=critical,CA:TRUE", "-signkey", f"{name}.key")
    by_ca = ("-CA", "ca.crt", "-CAkey", "ca.key", "-CAcreateserial")
    make("server", f"subjectAltName={SERVER_NAMES}", *by_ca)
    for name in ("ann", "bob"):
        make(name, "extendedKeyUsage=clientAuth", *by_ca)


def server_context(folder):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.crt", folder / "server.key")
    tls.load_verify_locations(folder / "ca.crt")
    tls.verify_mode = ssl.CERT_OPTIONAL
    return tls
