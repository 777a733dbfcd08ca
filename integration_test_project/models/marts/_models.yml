version: 2

models:
  - name: fct_orders
    description: Each order, with its sales and discount.
    config:
      tags: [finance]
      meta: {owner: finance}
    columns:
      - name: order_key
        description: The order's key.
        data_tests: [unique, not_null]
      - name: gross_item_sales_amount
        description: The sum of the order's lines, before discount and tax.
        data_tests: [is_positive]
  - name: fct_daily_sales
    description: Orders, sales and discount for each day.
    config:
      tags: [finance]
    columns:
      - name: order_date
        description: The day.
        data_tests: [unique]

exposures:
  - name: sales_dashboard
    label: Sales dashboard
    description: Daily sales, and the orders behind them.
    type: dashboard
    maturity: high
    url: https://example.com/dashboards/sales
    owner:
      name: Finance
      email: finance@example.com
    depends_on:
      - ref('fct_orders')
      - ref('fct_daily_sales')
