distribution: k3s
