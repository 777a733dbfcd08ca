"""Reading and checking the YAML files."""
