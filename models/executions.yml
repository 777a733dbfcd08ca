# A column is described where it first appears (&name), and reused (*name) in the layers above.
version: 2

models:
  - name: src_dbt__executions
    description: One row per invocation and result of any resource type, from the log's complete uploads.
    columns:
      - &command_invocation_id
        name: command_invocation_id
        description: The id that dbt gave the invocation.
      - &node_id
        name: node_id
        description: The node's unique id, such as `model.shop.orders`.
      - &run_started_at
        name: run_started_at
        description: When the invocation started, in UTC. Filter on this to read less.
      - &resource_type
        name: resource_type
        description: The kind of node, such as `model`, `test`, `unit_test` or `source`.
      - &name
        name: name
        description: The node's name.
      - &was_full_refresh
        name: was_full_refresh
        description: The node's `full_refresh` config if it has one, else whether `--full-refresh` was given.
      - &raw_thread_id
        name: thread_id
        description: The thread that ran the node, as dbt names it.
      - &status
        name: status
        description: dbt's status in lower case, such as `success`, `error`, `skipped`, `pass`, `fail` or `warn`.
      - &compile_started_at
        name: compile_started_at
        description: When compiling started, in UTC; null if the node was skipped.
      - &query_completed_at
        name: query_completed_at
        description: When execution ended, in UTC; null if the node was skipped.
      - &total_node_runtime
        name: total_node_runtime
        description: Seconds that dbt spent on the node.
      - &rows_affected
        name: rows_affected
        description: The count that the adapter reported, which is not always of rows written.
      - &failures
        name: failures
        description: The number of failing rows of a test.
      - &materialization
        name: materialization
        description: How the node is materialized, such as `view` or `incremental`.
      - &schema
        name: schema
        description: The schema of the node's relation.
      - &alias
        name: alias
        description: The name of the node's relation.
      - &message
        name: message
        description: "dbt's message: the adapter's status or the error. Secrets are masked."
      - &adapter_response
        name: adapter_response
        description: JSON object of all that the adapter reported.
      - &bytes_processed
        name: bytes_processed
        description: Bytes scanned, where the adapter reports it.
      - &bytes_billed
        name: bytes_billed
        description: Bytes billed, where the adapter reports it.
      - &slot_ms
        name: slot_ms
        description: Slot time in milliseconds, where the adapter reports it.
      - &query_id
        name: query_id
        description: The warehouse's query or job id, where the adapter reports it.
      - &compiled_sql_hash
        name: compiled_sql_hash
        description: MD5 of the compiled SQL; null if nothing was compiled.
      - &compiled_sql
        name: compiled_sql
        description: The compiled SQL, only if the var `dbt_artifacts_store_compiled_sql` is true. Secrets are masked.
      - &project_name
        name: project_name
        description: The name of the root project.
      - &target_name
        name: target_name
        description: The name of the target.
      - &job_run_id
        name: job_run_id
        description: Shared by the invocations of one run of an orchestrated job. A lone invocation has its own id.
      - &is_empty
        name: is_empty
        description: Whether the invocation ran with `--empty`.
      - &is_sampled
        name: is_sampled
        description: Whether the invocation ran with `--sample`.
      - &rows_written
        name: rows_written
        description: "`rows_affected` where it is a count of all the rows that the node wrote, else null."
      - name: adapter_type
        description: The adapter that made the run.
      - name: invocation_command
        description: The invocation's command line.
      - &version_hash
        name: version_hash
        description: "The stored definition of the node. Internal to the log: a dbt upgrade changes it."
      - &detail
        name: detail
        description: The log row's JSON. Internal to the log.
      - &failures_table
        name: failures_table
        description: The table that holds a test's failing rows, if it stores them.

  - name: fct_dbt__executions
    description: One row per invocation and result, of any resource type and status.
    columns:
      - &execution_id
        name: execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *resource_type
      - *name
      - *was_full_refresh
      - &thread_id
        name: thread_id
        description: The number of the thread that ran the node; null for the main thread.
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *failures
      - *materialization
      - *schema
      - *alias
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash
      - *compiled_sql
      - *project_name
      - *target_name
      - *job_run_id
      - *is_empty
      - *is_sampled
      - *rows_written
      - *failures_table

  - name: model_executions
    description: One row per invocation and model with a result, as dbt reported it.
    columns: &model_executions
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *raw_thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: stg_dbt__model_executions
    description: One row per invocation and model with a result, with its id and thread number.
    columns:
      - &model_execution_id
        name: model_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: fct_dbt__model_executions
    description: "One row per invocation and model with a result: its status, times and counts."
    columns:
      - *model_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: seed_executions
    description: One row per invocation and seed with a result, as dbt reported it.
    columns: *model_executions

  - name: stg_dbt__seed_executions
    description: One row per invocation and seed with a result, with its id and thread number.
    columns:
      - &seed_execution_id
        name: seed_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: fct_dbt__seed_executions
    description: "One row per invocation and seed with a result: its status, times and counts."
    columns:
      - *seed_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: snapshot_executions
    description: One row per invocation and snapshot with a result, as dbt reported it.
    columns: *model_executions

  - name: stg_dbt__snapshot_executions
    description: One row per invocation and snapshot with a result, with its id and thread number.
    columns:
      - &snapshot_execution_id
        name: snapshot_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: fct_dbt__snapshot_executions
    description: "One row per invocation and snapshot with a result: its status, times and counts."
    columns:
      - *snapshot_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *materialization
      - *schema
      - *name
      - *alias
      - *message
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: test_executions
    description: One row per invocation and test with a result, as dbt reported it.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *raw_thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *failures
      - *message
      - *adapter_response
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: stg_dbt__test_executions
    description: One row per invocation and test with a result, with its id and thread number.
    columns: &stg_dbt__test_executions
      - name: test_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *was_full_refresh
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *rows_affected
      - *failures
      - *message
      - *bytes_processed
      - *bytes_billed
      - *slot_ms
      - *query_id
      - *compiled_sql_hash

  - name: fct_dbt__test_executions
    description: "One row per invocation and test with a result: its status, times and counts."
    columns: *stg_dbt__test_executions

  - name: fct_dbt__unit_test_executions
    description: One row per invocation and unit test that it ran.
    columns:
      - name: unit_test_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - name: tested_node_id
        description: The model that the unit test checks.
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - *failures
      - *message
      - *compiled_sql_hash
      - *project_name
      - *target_name

  - name: fct_dbt__source_freshness_executions
    description: One row per invocation and source table whose freshness it checked.
    columns:
      - name: source_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - name: source_name
        description: The name of the source that the table belongs to.
      - *name
      - *thread_id
      - *status
      - *compile_started_at
      - *query_completed_at
      - *total_node_runtime
      - name: max_loaded_at
        description: The latest load time in the table, in UTC; null if it is empty or the check failed to run.
      - name: snapshotted_at
        description: When freshness was measured, in UTC.
      - name: age_seconds
        description: Seconds from `max_loaded_at` to `snapshotted_at`.
      - name: criteria
        description: JSON object of the freshness thresholds.
      - *message
      - *project_name
      - *target_name

  - name: fct_dbt__microbatch_executions
    description: One row per invocation, microbatch model and batch.
    columns:
      - *model_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - name: batch_from
        description: The start of the batch's event-time window, in UTC.
      - name: batch_to
        description: The end of the batch's event-time window, in UTC, not included.
      - name: status
        description: "`success` or `error`."
      - *project_name
      - *target_name
