distribution: kubeadm
