distribution: rke2
