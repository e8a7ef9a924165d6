"""Fast tests of report, backfill and the status page."""
