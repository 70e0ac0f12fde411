"""YAML in, validated frozen settings out."""
