"""The dashboard: its form, and its queries on a real Prometheus."""

import json
import math
import re
import subprocess
import sys
import time

import jsonschema
import pytest

from tests.deploy.support import CHART, DEPLOY, attempt, read_yaml, schema, write_yaml
from tests.real.process import wait_for

TEXT = (CHART / "files/dashboard.json").read_text()
DASHBOARD = json.loads(TEXT)
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"] if panel["type"] != "row"}
ANNOTATIONS = DASHBOARD["annotations"]["list"]
VARIABLES = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}
QUERIES = {
    f"{title} {target['refId']}": target for title, panel in PANELS.items() for target in panel["targets"]
} | {annotation["name"]: annotation for annotation in ANNOTATIONS}


def expand(query: str) -> str:
    """As Grafana would with All chosen everywhere."""
    values = {name: variable.get("allValue") for name, variable in VARIABLES.items()}
    values |= {"__rate_interval": "10s", "__range": "1h"}
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], query)


def test_the_file_is_what_the_script_prints():
    printed = subprocess.check_output([sys.executable, DEPLOY / "grafana/dashboard.py"], text=True)
    assert printed == TEXT, "run deploy/grafana/dashboard.py > deploy/helm/files/dashboard.json"


def test_it_fits_grafanas_schema():
    # The schema leaves an annotation's query to the data source. These are the keys of Prometheus's.
    plugin_keys = {"expr", "step", "titleFormat", "textFormat"}
    annotations = [{key: item[key] for key in item.keys() - plugin_keys} for item in ANNOTATIONS]
    dashboard = DASHBOARD | {"annotations": {"list": annotations}}
    validator = jsonschema.Draft7Validator(schema("Dashboard"))
    assert [error.message for error in validator.iter_errors(dashboard)] == []
    assert not validator.is_valid(dashboard | {"panels": [{"type": "stat", "gridPos": {"x": 0}}]})


def test_variables_follow_the_linters_rules():
    assert DASHBOARD["editable"] is False
    sources = [(v["name"], v["label"], v["query"]) for v in VARIABLES.values() if v["type"] == "datasource"]
    assert sources == [("datasource", "Data source", "prometheus")]
    for name in ("job", "instance"):
        required = {"type": "query", "label": name.title(), "multi": True, "allValue": ".+", "refresh": 2}
        assert required.items() <= VARIABLES[name].items()
        assert VARIABLES[name]["datasource"]["uid"] == "${datasource}"


@pytest.mark.parametrize("title", PANELS)
def test_a_panel_follows_the_linters_rules(title):
    panel = PANELS[title]
    excluded = read_yaml(CHART / "files/.lint")["exclusions"]["target-counter-agg-rule"]["entries"]
    queries = " ".join(target["expr"] for target in panel["targets"])
    assert panel["description"]
    assert panel["datasource"]["uid"] == "${datasource}"
    units = {"none", "short", "percentunit", "s", "bytes", "reqps", "cps"}
    assert panel["fieldConfig"]["defaults"]["unit"] in units

    selectors = re.findall(r"(\w+\()?(etcd_log_\w+)({.*?})?(\[.*?\])?", queries)
    assert selectors
    for function, name, matchers, window in selectors:
        assert 'job=~"$job"' in matchers
        assert 'instance=~"$instance"' in matchers
        if name.endswith(("_total", "_sum", "_count", "_bucket")) and {"panel": title} not in excluded:
            assert (function, window) == ("rate(", "[$__rate_interval]")


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_returns_data(incident, name):
    prometheus, query = incident.prometheus, expand(QUERIES[name]["expr"])

    def with_numbers() -> list[dict]:
        start = time.time() if QUERIES[name].get("instant") else incident.calm
        result = prometheus.api("query_range", query=query, start=start, end=time.time(), step=1)["result"]
        return [s["metric"] for s in result if any(math.isfinite(float(value)) for _, value in s["values"])]

    found = wait_for(with_numbers, 15, query, 0.5)
    legend = QUERIES[name].get("legendFormat") or QUERIES[name]["textFormat"]
    assert set(re.findall(r"{{(\w+)}}", legend)) - {"cluster"} <= found[0].keys()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("job", ["log-exporter"]),
        ("cluster", []),
        ("etcd_cluster", ["main"]),
        ("instance", ["node-m1", "node-m2", "node-m3"]),
    ],
)
def test_a_variable_lists_its_values(incident, name, expected):
    selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", VARIABLES[name]["query"]).groups()
    assert incident.prometheus.api(f"label/{label}/values", **{"match[]": expand(selector)}) == expected


def test_the_disk_panel_shows_the_slow_member(incident):
    query = expand(QUERIES["Time in slow WAL syncs A"]["expr"])
    ((labels, _),) = incident.prometheus.query(f"topk(1, sum_over_time({query}[1h:1s]))")
    assert labels["source"] == incident.culprit.name


def test_top_panels_count_first_events_but_not_history(tmp_path):
    def series(resource: str, values: str) -> dict:
        labels = f'job="log-exporter", instance="node-1", operation="list", resource="{resource}"'
        return {"series": f"etcd_log_slow_applies_total{{{labels}}}", "values": values}

    inputs = [
        series("pods", "_x90 7x29"),  # born in the range, and never again
        series("nodes", "500x119"),  # old and idle
        series("leases", "500x40 stale _x30 500x47"),  # the same, unscraped when the range began
        series("events", "_x90 2x9 6x19"),  # born in the range, then grown
    ]
    check = {
        "expr": f"round({expand(QUERIES['Most slow requests A']['expr'])})",
        "eval_time": "119m",
        "exp_samples": [
            {"labels": '{operation="list", resource="pods"}', "value": 7},
            {"labels": '{operation="list", resource="events"}', "value": 6},
        ],
    }
    case = {"tests": [{"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}]}
    done = attempt("promtool", "test", "rules", write_yaml(tmp_path / "case.yaml", case))
    assert done.returncode == 0, done.stdout + done.stderr
