version: 2

macros:
  - name: discount_amount
    description: The discount on a price, as a negative amount rounded to cents.
  - name: order_item_key
    description: One key for an order and a line number.
