distribution: kops
