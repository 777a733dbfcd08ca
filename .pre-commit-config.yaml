repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: make format
        language: system
        types: [python]
        pass_filenames: false
      - id: lint
        name: make lint
        entry: make lint
        language: system
        pass_filenames: false
        stages: [pre-push]
