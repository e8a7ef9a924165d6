"""Prints the dashboard: python deploy/grafana/dashboard.py > deploy/helm/files/dashboard.json"""

import itertools
import json
from string import ascii_uppercase

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
SCOPE = 'job=~"$job", cluster=~"$cluster", etcd_cluster=~"$etcd_cluster", instance=~"$instance"'
MEMBER = "cluster, instance, source"
NAME = "{{instance}} {{source}}"
WAITING = "read_agreement|raft_request|read_index|apply_wait"
# The read loop's trace times the same wait as the reads that are queued behind it.
REQUESTS = 'operation!="read_loop"'


def series(name: str, *matchers: str) -> str:
    return f"etcd_log_{name}{{{', '.join([SCOPE, *matchers])}}}"


def rate(name: str, *matchers: str) -> str:
    return f"rate({series(name, *matchers)}[$__rate_interval])"


def total(by: str, name: str, *matchers: str) -> str:
    return f"sum by ({by}) ({rate(name, *matchers)})"


def busy(by: str, name: str, *matchers: str) -> str:
    """Leaves out the many series of a closed label set that are at zero."""
    return f"{total(by, name, *matchers)} > 0"


def mean(histogram: str) -> str:
    return f"{total(MEMBER, histogram + '_sum')} / ({busy(MEMBER, histogram + '_count')})"


def top(by: str, name: str) -> str:
    """Growth over the time range. A resource's series is born at its first event, which increase() misses."""
    selector = series(name)
    # A day's look back, so that a gap in the scrapes does not make an old series new.
    first = f"min_over_time({selector}[$__range]) unless last_over_time({selector}[1d] offset $__range)"
    growth = f'label_replace(increase({selector}[$__range]), "part", "growth", "", "")'
    return f"sort_desc(topk(10, sum by ({by}) ({growth} or ({first})) > 0))"


def colours(*steps: tuple[float, str], base: str = "green") -> dict:
    rest = [{"value": value, "color": colour} for value, colour in steps]
    thresholds = {"mode": "absolute", "steps": [{"value": None, "color": base}, *rest]}
    return {"color": {"mode": "thresholds"}, "thresholds": thresholds}


def panel(kind: str, title: str, about: str, unit: str, queries: dict[str, str], **defaults) -> dict:
    instant = kind in ("stat", "bargauge")
    targets = [
        {"refId": letter, "expr": expr, "legendFormat": legend, "instant": instant, "range": not instant}
        for letter, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False)
    ]
    return {
        "type": kind,
        "title": title,
        "description": about,
        "datasource": DATASOURCE,
        "interval": "30s",  # the chart's scrape interval, which $__rate_interval must know
        "targets": targets,
        "fieldConfig": {"defaults": {"unit": unit, **defaults}, "overrides": []},
    }


def stat(title: str, about: str, unit: str, expr: str, *steps: tuple[float, str]) -> dict:
    options = {"colorMode": "background", "graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}}
    return panel("stat", title, about, unit, {title: expr}, **colours(*steps)) | {"options": options}


def graph(title: str, about: str, unit: str, queries: dict[str, str], *, stack=False, **defaults) -> dict:
    custom = {"fillOpacity": 40 if stack else 10, "stacking": {"mode": "normal" if stack else "none"}}
    options = {"legend": {"showLegend": True, "placement": "bottom"}, "tooltip": {"mode": "multi"}}
    defaults |= {"min": 0, "noValue": "None logged", "custom": custom}
    return panel("timeseries", title, about, unit, queries, **defaults) | {"options": options}


def ranking(title: str, about: str, unit: str, legend: str, expr: str) -> dict:
    options = {"orientation": "horizontal", "displayMode": "basic", "reduceOptions": {"calcs": ["last"]}}
    # Without a display name, Grafana leaves a single bar unnamed.
    defaults = {"min": 0, "noValue": "None logged", "displayName": legend, **colours(base="blue")}
    return panel("bargauge", title, about, unit, {"__auto": expr}, **defaults) | {"options": options}


def roles() -> dict:
    states = [("No leader", "red"), ("Follower", "blue"), ("Leader", "green")]
    names = {str(value): {"text": text, "color": colour} for value, (text, colour) in enumerate(states)}
    return panel(
        "state-timeline",
        "Role",
        "Each member's role as its log last gave it. Blank while it is stopped, or before any raft line.",
        "none",
        {NAME: f"max by ({MEMBER}) ({series('has_leader')} + {series('is_leader')})"},
        mappings=[{"type": "value", "options": names}],
        color={"mode": "fixed"},
    ) | {"options": {"mergeValues": True, "showValue": "auto", "legend": {"showLegend": False}}}


STALLED = f"clamp_max({rate('stalled_seconds_total')}, 1)"
SLOW_APPLIES = " + ".join(
    [
        total(MEMBER, "slow_apply_duration_seconds_count"),
        total(MEMBER, "sampled_out_total", 'event="slow_apply"'),
    ]
)
STEPS = "trace_step_seconds_total"
BY_OPERATION = "${__field.labels.operation} ${__field.labels.resource}"

ROWS = {
    "Is etcd slow now?": [
        stat(
            "Time stalled",
            "Share of time with a slow request open, on the worst member. A stall counts when it ends.",
            "percentunit",
            f"max({STALLED})",
            (0.1, "orange"),
            (0.5, "red"),
        ),
        stat(
            "Slow requests",
            "Requests over 100 ms on the worst member, with those that etcd's logger dropped.",
            "reqps",
            f"max({SLOW_APPLIES})",
            (1, "orange"),
        ),
        stat(
            "ReadIndex retries",
            "One for each 500 ms in which reads wait for the leader. It is live; 2 is a full stop.",
            "cps",
            f"max({rate('read_index_retries_total')})",
            (0.1, "orange"),
            (1, "red"),
        ),
        stat(
            "Members without a leader",
            "Members whose log last said that they know no leader.",
            "none",
            f"sum({series('has_leader')} == bool 0)",
            (1, "red"),
        ),
    ],
    "On which member?": [
        graph(
            "Time stalled by member",
            "A slow leader stalls everyone. If one member stalls alone, it is at fault.",
            "percentunit",
            {NAME: f"max by ({MEMBER}) ({STALLED})"},
        ),
        graph(
            "Slow requests by member",
            "Requests over 100 ms, with those that etcd's logger dropped. Reads include the wait for peers.",
            "reqps",
            {NAME: SLOW_APPLIES},
        ),
        graph(
            "Slow writes by member",
            "Applying a write involves no peer, so this names the slow member.",
            "reqps",
            {NAME: total(MEMBER, "slow_apply_duration_seconds_count", 'operation!~"get|list|count"')},
        ),
        graph(
            "ReadIndex retries by member",
            "On every member: the leader or the network. On one: that member or its link.",
            "cps",
            {NAME: total(MEMBER, "read_index_retries_total")},
        ),
    ],
    "Is it waiting or working?": [
        graph(
            "Waiting",
            "Request-seconds a second on raft. apply_wait and raft_request include the member's disk.",
            "short",
            {"{{step}}": busy("step", STEPS, REQUESTS, f'step=~"{WAITING}"')},
            stack=True,
        ),
        graph(
            "Working",
            "Request-seconds a second in the member. backend_read is large reads; index is mostly a lock.",
            "short",
            {"{{step}}": busy("step", STEPS, REQUESTS, f'step!~"{WAITING}"')},
            stack=True,
        ),
        graph(
            "How slow the slow ones are",
            "Among requests over 100 ms only. This is the tail, not the latency of all requests.",
            "s",
            {
                f"p{percent}": f"histogram_quantile({percent / 100}, "
                f"{total('le', 'slow_apply_duration_seconds_bucket')})"
                for percent in (50, 99)
            },
        ),
        graph(
            "Failed requests",
            "Slow or failed requests that ended with an error.",
            "reqps",
            {"{{reason}}": busy("reason", "apply_errors_total")},
            stack=True,
        ),
    ],
    "On which resources?": [
        ranking(
            "Most slow requests",
            "Over the time range. In a stall, the busiest resources lead as its victims.",
            "short",
            BY_OPERATION,
            top("operation, resource", "slow_applies_total"),
        ),
        ranking(
            "Most time in slow requests",
            "Over the time range. Requests that wait together each count their own time.",
            "s",
            BY_OPERATION,
            top("operation, resource", "slow_apply_seconds_total"),
        ),
        ranking(
            "Most bytes in slow responses",
            "Over the time range. A list far ahead of the rest is a cause, not a victim.",
            "bytes",
            BY_OPERATION,
            top("operation, resource", "slow_apply_response_bytes_total"),
        ),
        ranking(
            "Most time in slow calls",
            "gRPC calls over 300 ms, over the time range. Writes that wait for the WAL show here.",
            "s",
            "${__field.labels.method} ${__field.labels.resource}",
            top("method, resource", "slow_rpc_seconds_total"),
        ),
    ],
    "Who led, and when?": [
        roles(),
        graph(
            "Raft term",
            "Each election raises it, planned or not.",
            "none",
            {"{{cluster}} {{etcd_cluster}}": f"max by (cluster, etcd_cluster) ({series('raft_term')})"},
        ),
        graph(
            "Time without a leader",
            "Share of time, counted when the next leader is known.",
            "percentunit",
            {NAME: f"clamp_max({total(MEMBER, 'leaderless_duration_seconds_sum')}, 1)"},
        ),
        graph(
            "Late heartbeats",
            "Logged by a leader whose own disk or CPU is slow, once for each follower.",
            "cps",
            {NAME: total(MEMBER, "heartbeat_delay_seconds_count")},
        ),
    ],
    "Disk and maintenance": [
        graph(
            "Time in slow WAL syncs",
            "Share of time in syncs of over a second. etcd logs no shorter ones.",
            "percentunit",
            {NAME: f"clamp_max({total(MEMBER, 'slow_fdatasync_duration_seconds_sum')}, 1)"},
        ),
        graph(
            "Compaction and defragmentation",
            "How long each took. A member serves nothing while it defragments.",
            "s",
            {
                f"compaction {NAME}": mean("compaction_duration_seconds"),
                f"defragmentation {NAME}": mean("defrag_duration_seconds"),
            },
        ),
        graph(
            "Database size",
            "The largest among the members, as of the last compaction or defragmentation.",
            "bytes",
            {
                f"{legend} {{{{etcd_cluster}}}}": f"max by (cluster, etcd_cluster) ({series(name)})"
                for legend, name in [
                    ("file", "db_size_bytes"),
                    ("in use", "db_size_in_use_bytes"),
                    ("quota", "quota_bytes"),
                ]
            },
        ),
        graph(
            "Other events",
            "Snapshots, backups, peer trouble, alarms, starts and stops.",
            "cps",
            {"{{event}}": busy("event", "events_total")},
        ),
    ],
    "Is the exporter seeing everything?": [
        graph(
            "Files",
            "Each node should follow at least one file, with none unreadable or missing.",
            "none",
            {
                f"{legend} {{{{instance}}}}": f"max by (cluster, instance) ({series('exporter_' + name)})"
                for legend, name in [
                    ("followed", "files_followed"),
                    ("unreadable", "files_unreadable"),
                    ("missing", "sources_without_files"),
                ]
            },
        ),
        graph(
            "Unread bytes",
            "Written by etcd and not yet counted.",
            "bytes",
            {"{{instance}}": f"max by (cluster, instance) ({series('exporter_unread_bytes')})"},
        ),
        graph(
            "Lines",
            "Read, skipped, and dropped by etcd's logger. not_etcd is normal under k3s and kops.",
            "cps",
            {
                "read": f"sum({rate('lines_total')})",
                "skipped: {{reason}}": total("reason", "exporter_lines_skipped_total"),
                "dropped by etcd": f"sum({rate('sampled_out_total')})",
            },
        ),
        graph(
            "Losses",
            "A gap is log that was rotated away unread. An overflow is a resource counted as other.",
            "cps",
            {
                "gaps": f"sum({rate('exporter_gaps_total')})",
                "label overflows": f"sum({rate('exporter_label_overflows_total')})",
                "failed saves": f"sum({rate('exporter_state_save_failures_total')})",
            },
        ),
    ],
}


def layout() -> list[dict]:
    panels, ids, y = [], itertools.count(1), 0
    for title, row in ROWS.items():
        place = {"x": 0, "y": y, "w": 24, "h": 1}
        panels.append(
            {
                "id": next(ids),
                "type": "row",
                "title": title,
                "gridPos": place,
                "collapsed": False,
                "panels": [],
            }
        )
        y += 1
        across, height = (4, 4) if row[0]["type"] == "stat" else (2, 8)
        width = 24 // across
        for index, item in enumerate(row):
            line, column = divmod(index, across)
            place = {"x": column * width, "y": y + line * height, "w": width, "h": height}
            panels.append({"id": next(ids), **item, "gridPos": place})
        y = place["y"] + height
    return panels


def variable(name: str, label: str, within: str, everything: str = ".+") -> dict:
    return {
        "type": "query",
        "name": name,
        "label": label,
        "datasource": DATASOURCE,
        "query": f"label_values(etcd_log_exporter_build_info{within}, {name})",
        "refresh": 2,  # when the time range changes
        "sort": 1,
        "multi": True,
        "includeAll": True,
        "allValue": everything,
        "current": {"text": "All", "value": "$__all"},
    }


def variables() -> list[dict]:
    in_job = '{job=~"$job"}'
    in_cluster = '{job=~"$job", cluster=~"$cluster"}'
    etcd_cluster = variable("etcd_cluster", "etcd cluster", in_cluster, ".*")
    # Under kops, only the metrics that have a source carry the second cluster's name.
    etcd_cluster["query"] = f"label_values(etcd_log_stalled_seconds_total{in_cluster}, etcd_cluster)"
    return [
        {"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"},
        variable("job", "Job", ""),
        variable("cluster", "Cluster", in_job, ".*"),  # a single Prometheus has no such label
        etcd_cluster,
        variable("instance", "Instance", in_cluster),
    ]


def annotation(name: str, colour: str, by: str, selector: str, text: str) -> dict:
    return {
        "name": name,
        "datasource": DATASOURCE,
        "enable": True,
        "iconColor": colour,
        "expr": f"max by ({by}) (changes({selector}[2m])) > 0",
        "step": "30s",
        "titleFormat": name,
        "textFormat": text,
    }


def dashboard() -> dict:
    elections = series("leader_changes_total")
    starts = series("events_total", 'event="start"')
    annotations = [
        annotation("Elections", "orange", "cluster, etcd_cluster", elections, "{{etcd_cluster}}"),
        annotation("Restarts", "purple", MEMBER, starts, NAME),
    ]
    return {
        "uid": "etcd-log",
        "title": "etcd log",
        "description": "What etcd's log says: whether it is slow, where, and why.",
        "tags": ["etcd"],
        "editable": False,
        "schemaVersion": 39,
        "graphTooltip": 1,
        "time": {"from": "now-3h", "to": "now"},
        "refresh": "1m",
        "templating": {"list": variables()},
        "annotations": {"list": annotations},
        "panels": layout(),
    }


if __name__ == "__main__":
    print(json.dumps(dashboard(), indent=2))
