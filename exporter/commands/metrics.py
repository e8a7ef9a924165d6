"""`metrics`: reads logs to their end and prints the metrics once."""

import sys
from argparse import Namespace

from prometheus_client import generate_latest

from exporter.batch import Batch
from exporter.config.settings import Settings
from exporter.metrics.collector import SnapshotCollector
from exporter.pipeline import METRICS, Pipeline


def run(settings: Settings, call: Namespace) -> int:
    pipeline = Pipeline(settings)
    Batch(settings.required()).run(pipeline)
    sys.stdout.buffer.write(generate_latest(SnapshotCollector(METRICS, pipeline.snapshots())))
    return 0
