"""Profiles: YAML files that say which model to build, and how."""
