"""Keeps the reference pages in step with the code."""

import re
from pathlib import Path

import pytest

from exporter.config.layers import FLAGS
from exporter.metrics.spec import PREFIX
from exporter.tail.finder import USUAL_PLACES
from tests.core.harness import METRICS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_every_metric_is_documented_with_its_type_labels_and_values():
    page = (ROOT / "docs/metrics.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (counter|gauge|histogram) \|([^|]*)\|", page, re.MULTILINE)
    documented = {PREFIX + name: (kind, labels.strip()) for name, kind, labels in rows}
    assert documented == {metric.name: (metric.kind, ", ".join(metric.labels)) for metric in METRICS}
    values = {value for metric in METRICS for closed in metric.labels.values() for value in closed}
    assert {value for value in values if f"`{value}`" not in page} == set()


def test_every_flag_and_usual_place_is_documented():
    page = (ROOT / "docs/configuration.md").read_text()
    assert re.findall(r"^\| `--([\w.-]+)`", page, re.MULTILINE) == [flag.name for flag in FLAGS]
    assert [place for place in USUAL_PLACES if f"`{place}`" not in page] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((path, anchor))
    assert broken == []
