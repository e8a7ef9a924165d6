# A demonstration on one machine: three etcd members, the exporter, Prometheus, Alertmanager and Grafana.
# Nothing in it asks for a password, so its ports are published on loopback only.
name: etcd-log-exporter

x-etcd: &etcd
  image: registry.k8s.io/etcd:3.5.24-0
  environment:
    ETCD_DATA_DIR: /var/lib/etcd
    ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
    ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
    ETCD_INITIAL_CLUSTER: etcd-1=http://etcd-1:2380,etcd-2=http://etcd-2:2380,etcd-3=http://etcd-3:2380
  volumes: [logs:/var/log/etcd]

services:
  etcd-1:
    <<: *etcd
    command: >-
      etcd --name=etcd-1 --log-outputs=stderr,/var/log/etcd/etcd-1.log
      --advertise-client-urls=http://etcd-1:2379 --initial-advertise-peer-urls=http://etcd-1:2380

  etcd-2:
    <<: *etcd
    command: >-
      etcd --name=etcd-2 --log-outputs=stderr,/var/log/etcd/etcd-2.log
      --advertise-client-urls=http://etcd-2:2379 --initial-advertise-peer-urls=http://etcd-2:2380

  etcd-3:
    <<: *etcd
    command: >-
      etcd --name=etcd-3 --log-outputs=stderr,/var/log/etcd/etcd-3.log
      --advertise-client-urls=http://etcd-3:2379 --initial-advertise-peer-urls=http://etcd-3:2380

  exporter:
    build: ../..
    command: [serve, /var/log/etcd/*.log]
    read_only: true
    cap_drop: [ALL]
    volumes: [logs:/var/log/etcd:ro, state:/var/lib/etcd-log-exporter]
    ports: ["127.0.0.1:10379:10379"]

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    volumes:
      - ../alertmanager/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro
    ports: ["127.0.0.1:9093:9093"]

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/etcd-log.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/etcd-log.yaml:ro
      - ../helm/files/dashboard.json:/etc/grafana/dashboards/etcd-log.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  logs:
  state:
