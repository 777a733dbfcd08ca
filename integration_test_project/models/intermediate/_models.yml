version: 2

models:
  - name: int_order_items
    description: Each line of an order, with its discount as an amount.
  - name: int_order_items_summary
    description: Each order's sales and discount, summed over its lines.

unit_tests:
  - name: lines_are_summed_by_order
    model: int_order_items_summary
    given:
      - input: ref('int_order_items')
        format: sql
        rows: |
          select 1 as order_key, 100 as extended_price, -10 as item_discount_amount
          union all
          select 1 as order_key, 50 as extended_price, -5 as item_discount_amount
          union all
          select 2 as order_key, 20 as extended_price, 0 as item_discount_amount
    expect:
      rows:
        - {order_key: 1, gross_item_sales_amount: 150, item_discount_amount: -15}
        - {order_key: 2, gross_item_sales_amount: 20, item_discount_amount: 0}
