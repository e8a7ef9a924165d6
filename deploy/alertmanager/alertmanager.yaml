# An example to merge into your own configuration. The inhibit rules make one bad disk one page.
route:
  receiver: tickets
  group_by: [cluster, etcd_cluster]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: ['alertname =~ "EtcdLog.*"', 'severity = "critical"']
      receiver: pager
      repeat_interval: 4h

# Only a page silences other alerts, so lowering a severity never hides one.
inhibit_rules:
  # A stalled disk or a lost leader explains the whole cluster's symptoms.
  - source_matchers: ['alertname =~ "EtcdLog(SlowSyncs|NoLeader)"', 'severity = "critical"']
    target_matchers:
      - alertname =~ "EtcdLog(Stalled|OftenStalled|SlowApplies|ReadIndexRetries|LeaderFlapping)"
    equal: [cluster, etcd_cluster]

  # A stalled disk explains that member's other troubles, but not another member's.
  - source_matchers: ['alertname = "EtcdLogSlowSyncs"', 'severity = "critical"']
    target_matchers: ['alertname =~ "EtcdLog(RecurringSlowSyncs|LateHeartbeats|SlowWrites)"']
    equal: [cluster, etcd_cluster, instance, source]

  # These say the same more weakly. The alerts that name a member or a cause stay.
  - source_matchers: ['alertname = "EtcdLogStalled"', 'severity = "critical"']
    target_matchers: ['alertname =~ "EtcdLog(OftenStalled|SlowApplies|ReadIndexRetries)"']
    equal: [cluster, etcd_cluster]

# Add your pagerduty_configs, slack_configs or webhook_configs. Without any, alerts show only in the UI.
receivers:
  - name: pager
  - name: tickets
