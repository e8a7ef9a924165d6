"""Settings: from flags, the environment and YAML files, checked against their types."""
