"""A project that both dbt and its conversion can run on the BigQuery emulator."""

import yaml

# The source table at each of three runs: rows change, go null, vanish, come back and stay the same.
CUSTOMERS = [
    [(1, "eu", "Ann", "gold", "01-01"), (2, "eu", "Bob", None, "01-01"), (3, "us", "Cy", "gold", "01-01")],
    [(1, "eu", "Ann", None, "02-01"), (2, "eu", "Rob", None, "02-01"), (4, "us", "Di", "new", "02-01")],
    [(1, "eu", "Ann", None, "02-01"), (3, "us", "Cy", "gold", "03-01"), (4, "us", "Di", "gold", "03-01")],
]

SNAPSHOTS = {
    "by_time": {"unique_key": "id", "strategy": "timestamp", "updated_at": "changed_at"},
    "by_time_renamed": {
        "unique_key": ["id", "region"],
        "strategy": "timestamp",
        "updated_at": "changed_at",
        "dbt_valid_to_current": "timestamp '9999-12-31'",
        "snapshot_meta_column_names": {"dbt_valid_to": "ended_at"},
    },
    "by_tier": {"unique_key": "id", "strategy": "check", "check_cols": ["tier"], "hard_deletes": "invalidate"},
    "by_all": {"unique_key": "id", "strategy": "check", "check_cols": "all", "hard_deletes": "new_record"},
}

ORDERS = """id,customer_id,amount,paid,day,zip,note,fee\r
1,1,10.5,true,2024-01-01,00501,"it's, ""quoted"" \\n ${x} `y`",1.25\r
2,2,,false,2024-01-02,10001,é -- {{ not_jinja }},0.10\r
3,9,-4,,,,,\r
"""

TESTS = [
    {"unique": {"name": "passes_unique", "column_name": "id"}},
    {"not_null": {"name": "fails_not_null", "column_name": "amount"}},
    {"not_null": {"name": "passes_where", "column_name": "amount", "config": {"where": "id != 2"}}},
    {"not_null": {"name": "passes_under_threshold", "column_name": "amount", "config": {"error_if": ">1"}}},
    {
        "not_null": {
            "name": "fails_by_calc",
            "column_name": "day",
            "config": {"fail_calc": "3 * count(*)", "error_if": ">2"},
        }
    },
    {"accepted_values": {"name": "fails_values", "column_name": "id", "arguments": {"values": [1], "quote": False}}},
    {
        "relationships": {
            "name": "fails_relationship",
            "column_name": "customer_id",
            "arguments": {"to": "ref('latest_customers')", "field": "id"},
        }
    },
]

FILES = {
    "dbt_project.yml": yaml.safe_dump(
        {
            "name": "shop",
            "profile": "shop",
            "vars": {"least": 0},
            "seeds": {"shop": {"orders": {"+column_types": {"zip": "string", "fee": "numeric"}}}},
        }
    ),
    "seeds/orders.csv": ORDERS,
    # The emulator cannot load a datetime or a byte order mark, so dbt skips this one.
    "seeds/moments.csv": "\ufeffid,moment\n1,2024-01-01 10:00:00\n2,null\n",
    "seeds/one_column.csv": "name\nx\ny\n",
    "models/checked.sql": "select * from {{ ref('orders') }}",
    "models/_tests.yml": yaml.safe_dump({"models": [{"name": "checked", "data_tests": TESTS}]}),
    "macros/money.sql": "{% macro doubled(column) %}2 * {{ column }}{% endmacro %}",
    "models/_sources.yml": """
sources:
  - {name: shop_raw, schema: "{{ env_var('RAW_DATASET') }}", tables: [{name: customers}]}
""",
    "models/paid.sql": "{{ config(materialized='ephemeral') }}select * from {{ ref('orders') }} where paid",
    "models/totals.sql": "{{ config(materialized='table') }}select customer_id, sum({{ doubled('amount') }}) as total"
    " from {{ ref('paid') }} where amount > {{ var('least') }} group by 1",
    "models/days.sql": """{{ dbt.date_spine('day', "date '2024-02-27'", "date '2024-03-02'") }}""",
    "models/latest_customers.sql": """
{{ config(materialized='incremental', unique_key='id') }}
select * from {{ source('shop_raw', 'customers') }}
{% if is_incremental() %}
where changed_at > (select max(changed_at) from {{ this }})
{% endif %}
""",
    "snapshots/customers.yml": yaml.safe_dump(
        {
            "snapshots": [
                {"name": name, "relation": "source('shop_raw', 'customers')", "config": config}
                for name, config in SNAPSHOTS.items()
            ]
        }
    ),
    "tests/fails_unnamed_column.sql": "select 1 from {{ ref('checked') }} where amount < 0",
    "tests/passes_singular.sql": "select customer_id from {{ ref('totals') }} where total < 0",
}
