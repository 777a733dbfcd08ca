{{ config(materialized='ephemeral') }}

select
    order_item_key,
    order_key,
    extended_price,
    {{ discount_amount('extended_price', 'discount_percentage') }}
        as item_discount_amount
from {{ ref('stg_tpch_line_items') }}
