version: 2

sources:
  - name: tpch
    description: >
      The TPC-H benchmark's data. For Snowflake's sample, pass
      `--vars '{tpch_database: snowflake_sample_data, tpch_schema: tpch_sf1}'`.
    # Left empty, it is the target's database.
    database: "{{ var('tpch_database', '') }}"
    schema: "{{ var('tpch_schema', 'tpch') }}"
    tables:
      - name: orders
        description: One row for each order.
        config:
          loaded_at_field: cast(o_orderdate as timestamp)
          # TPC-H's last order is from 1998.
          freshness:
            warn_after: {count: 18250, period: day}
            error_after: {count: 36500, period: day}
        columns:
          - name: o_orderkey
            description: The order's key.
            data_tests: [unique, not_null]
      - name: lineitem
        description: One row for each line of an order.
