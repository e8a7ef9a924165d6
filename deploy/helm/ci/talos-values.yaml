distribution: talos
