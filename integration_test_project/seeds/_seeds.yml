version: 2

seeds:
  - name: order_statuses
    description: The name of each order status.
