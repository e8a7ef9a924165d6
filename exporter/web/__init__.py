"""The HTTP endpoint: connections, security and pages, each apart from the others."""
