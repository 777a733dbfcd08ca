{% snapshot order_status_history %}

{{ config(unique_key='order_key', strategy='check', check_cols=['status_name']) }}

select
    orders.order_key,
    statuses.status_name
from {{ ref('stg_tpch_orders') }} as orders
inner join {{ ref('order_statuses') }} as statuses
    on orders.status_code = statuses.status_code

{% endsnapshot %}
