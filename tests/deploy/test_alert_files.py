"""The plain rule file and the runbooks stay in step with the chart."""

import os
import re
import subprocess

import pytest

from tests.deploy.support import CHART, DEPLOY, read_yaml, rules_in, run
from tests.real.components import ROOT, need

RULE_FILE = DEPLOY / "prometheus/alerts.yaml"
RULES = rules_in(read_yaml(RULE_FILE))
SETTINGS = read_yaml(CHART / "values.yaml")["alerts"]


def test_the_plain_file_is_what_the_chart_renders():
    env = {**os.environ, "PATH": f"{need('helm').parent}:{os.environ['PATH']}"}
    rendered = subprocess.check_output([DEPLOY / "prometheus/render-alerts.sh"], text=True, env=env)
    assert rendered == RULE_FILE.read_text(), f"run deploy/prometheus/render-alerts.sh > {RULE_FILE}"


@pytest.mark.parametrize("name", ["alerts", "recording-rules"])
def test_promtool_accepts_the_rules(name):
    assert "SUCCESS" in run("promtool", "check", "rules", "--lint-fatal", DEPLOY / f"prometheus/{name}.yaml")


@pytest.mark.parametrize("name", ["scrape-kubernetes", "remote-write"])
def test_promtool_accepts_the_example(name):
    assert "SUCCESS" in run("promtool", "check", "config", DEPLOY / f"prometheus/{name}.yaml")


def test_each_value_is_used_and_each_placeholder_has_a_value():
    sources = rules_in({"groups": read_yaml(CHART / "files/alerts.yaml")})
    used = {rule["alert"]: set(re.findall("<(window|threshold)>", str(rule))) for rule in sources}
    assert used == {name: settings.keys() - {"severity", "for"} for name, settings in SETTINGS.items()}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule["alert"])
def test_an_alert_is_explained(rule):
    name, annotations = rule["alert"], rule["annotations"]
    assert re.fullmatch(r"[^{}]+\.", annotations["summary"])
    assert "{{" in annotations["description"]

    runbooks = (ROOT / "docs/runbooks.md").read_text()
    section = runbooks.partition(f"\n### {name}\n")[2].partition("\n#")[0]
    assert "**Look at**" in section
    assert "**Do**" in section
    cells = [str(SETTINGS[name].get(key, "")) for key in ("severity", "threshold", "window", "for")]
    row = re.search(rf"^\| \[{name}\]\(#{name.lower()}\) \|(.*)", runbooks, re.MULTILINE)[1]
    assert [cell.strip() for cell in row.split("|")[:4]] == cells
