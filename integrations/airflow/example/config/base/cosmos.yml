render_config:
  test_behavior: after_all
