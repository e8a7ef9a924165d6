"""What etcd's messages mean: one file for each family, with its messages and its metrics."""
