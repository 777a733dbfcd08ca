-- Not the built-in relationships test: dbt 1.8 and 1.11 want its arguments
-- written in different ways.
select facts.order_key
from {{ ref('fct_orders') }} as facts
left join {{ ref('stg_tpch_orders') }} as staged
    on facts.order_key = staged.order_key
where staged.order_key is null
