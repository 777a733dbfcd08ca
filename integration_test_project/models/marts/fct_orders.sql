select
    orders.order_key,
    orders.customer_key,
    orders.status_code,
    orders.total_price,
    orders.order_date,
    summary.gross_item_sales_amount,
    summary.item_discount_amount
from {{ ref('stg_tpch_orders') }} as orders
inner join {{ ref('int_order_items_summary') }} as summary
    on orders.order_key = summary.order_key
