distribution: openshift
