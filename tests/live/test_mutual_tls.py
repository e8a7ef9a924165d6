"""A real Prometheus scrapes with a client certificate and a password, and is refused without either."""

import base64

import bcrypt
import yaml

from tests.real.certificates import Authority
from tests.real.components import ROOT
from tests.real.exporter import Exporter
from tests.real.process import wait_for
from tests.real.prometheus import Prometheus, job

LOG = ROOT / "examples" / "etcd.log"
USER, PASSWORD = "prometheus", "correct horse"


def write_web_config(path, authority):
    server = authority.issue("exporter")
    tls = {
        "cert_file": str(server.cert),
        "key_file": str(server.key),
        "client_ca_file": str(authority.cert),
        "client_auth_type": "RequireAndVerifyClientCert",
    }
    users = {USER: bcrypt.hashpw(PASSWORD.encode(), bcrypt.gensalt(4)).decode()}
    path.write_text(yaml.safe_dump({"tls_server_config": tls, "basic_auth_users": users}))
    return path


def test_only_a_certificate_with_the_password_gets_metrics(tmp_path):
    authority = Authority(tmp_path / "pki")
    client = authority.issue("prometheus")
    stranger = Authority(tmp_path / "other-pki", "other-ca").issue("prometheus")
    exporter = Exporter(
        tmp_path / "exporter",
        "--from-start",
        f"--web.config.file={write_web_config(tmp_path / 'web.yml', authority)}",
        LOG,
        tls=authority.client_context(client),
        headers={"Authorization": "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()},
    )

    def scrape_as(name, identity, password):
        tls = {"ca_file": str(authority.cert)}
        if identity:
            tls |= {"cert_file": str(identity.cert), "key_file": str(identity.key)}
        login = {"basic_auth": {"username": USER, "password": password}} if password else {}
        return job(name, exporter.address, scheme="https", tls_config=tls, **login)

    jobs = [
        scrape_as("both", client, PASSWORD),
        scrape_as("no password", client, None),
        scrape_as("wrong password", client, "battery staple"),
        scrape_as("no certificate", None, PASSWORD),
        scrape_as("foreign certificate", stranger, PASSWORD),
        job("no tls", exporter.address, basic_auth={"username": USER, "password": PASSWORD}),
    ]
    with exporter, Prometheus(tmp_path / "prometheus", jobs) as prometheus:
        wait_for(lambda: len(prometheus.query("up")) == len(jobs), what="a scrape by each job")
        applies = wait_for(lambda: prometheus.value('sum(etcd_log_slow_applies_total{job="both"})'))

        assert applies == LOG.read_text().count("apply request took too long")
        assert [labels["job"] for labels, _ in prometheus.query("max_over_time(up[10m]) == 1")] == ["both"]
        for name in ("no password", "wrong password"):
            wait_for(lambda name=name: "401" in prometheus.targets()[name]["lastError"], what=f"401: {name}")
    assert "Traceback" not in exporter.process.output()
