"""The decision node. docs/reference.md lists its topics, services and parameters."""
