version: 2

models:
  - name: stg_tpch_orders
    description: Orders, with readable column names.
  - name: stg_tpch_line_items
    description: The lines of each order, with readable column names.
    columns:
      - name: order_item_key
        description: The key of the order and the line number together.
        data_tests: [unique]
