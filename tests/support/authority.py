"""A private certificate authority."""

import ssl

import trustme


class Authority:
    def __init__(self, directory):
        self._ca = trustme.CA()
        self.path = directory / "ca.pem"
        self._ca.cert_pem.write_to_path(self.path)

    def context(self):
        """For a server on 127.0.0.1, also known as a.localhost."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._ca.issue_cert("127.0.0.1", "a.localhost").configure_cert(context)
        return context

    def server_pem(self):
        """The path of a key and a certificate for 127.0.0.1."""
        path = self.path.with_name("server.pem")
        self._ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(path)
        return path
