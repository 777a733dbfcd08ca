{{ config(materialized='incremental', unique_key='order_date') }}

select
    orders.order_date,
    count(*) as order_count,
    sum(orders.gross_item_sales_amount) as gross_sales_amount,
    sum(orders.item_discount_amount) as discount_amount
from {{ ref('fct_orders') }} as orders
{% if is_incremental() %}
    -- The last day may have been incomplete, so it is replaced. Where an adapter
    -- only appends by default, it takes later days alone.
    where
        orders.order_date {{ '>' if target.type in ['spark', 'trino', 'athena'] else '>=' }} (
            select max(loaded.order_date) from {{ this }} as loaded
        )
{% endif %}
group by orders.order_date
