# A column is described where it first appears (&name), and reused (*name) in the layers above.
version: 2

models:
  - name: src_dbt__node_versions
    description: One row per distinct definition of a node, from the log.
    columns:
      - &version_hash
        name: version_hash
        description: "The stored definition of the node. Internal to the log: a dbt upgrade changes it."
      - &node_id
        name: node_id
        description: The node's unique id, such as `model.shop.orders`.
      - &resource_type
        name: resource_type
        description: The kind of node, such as `model`, `test`, `unit_test` or `source`.
      - &name
        name: name
        description: The node's name.
      - &database
        name: database
        description: The database of the node's relation.
      - &schema
        name: schema
        description: The schema of the node's relation.
      - &alias
        name: alias
        description: The name of the node's relation.
      - &package_name
        name: package_name
        description: The package that defines the node.
      - &path
        name: path
        description: The node's file, relative to its package.
      - &checksum
        name: checksum
        description: dbt's checksum of the node's file.
      - &materialization
        name: materialization
        description: How the node is materialized, such as `view` or `incremental`.
      - &tags
        name: tags
        description: Array of the node's tags, sorted.
      - &meta
        name: meta
        description: JSON object of the node's `meta`. Secrets are masked.
      - &depends_on_nodes
        name: depends_on_nodes
        description: Array of the ids that the node depends on, sorted.
      - &properties
        name: properties
        description: The definition's JSON. Internal to the log.
      - &all_results
        name: all_results
        description: JSON object of the whole graph node, with hooks hashed and secrets masked; null if the var `dbt_artifacts_exclude_all_results` is true.
      - name: stages_rows
        description: Whether its config makes an incremental build or a test write a table first; null with no `all_results`.

  - name: src_dbt__graph_members
    description: One row per stored graph and definition in it, from the log.
    columns:
      - &graph_id
        name: graph_id
        description: The stored graph that the invocation ran with; null if it had no manifest. Internal to the log.
      - *version_hash

  - name: src_dbt__nodes
    description: One row per invocation and enabled node of its project, selected or not.
    columns:
      - &command_invocation_id
        name: command_invocation_id
        description: The id that dbt gave the invocation.
      - *node_id
      - &run_started_at
        name: run_started_at
        description: When the invocation started, in UTC. Filter on this to read less.
      - *version_hash
      - *resource_type
      - *name
      - *database
      - *schema
      - *alias
      - *package_name
      - *path
      - *checksum
      - *materialization
      - *tags
      - *meta
      - *depends_on_nodes
      - *properties
      - *all_results

  - name: models
    description: One row per invocation and enabled model, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *materialization
      - *tags
      - *meta
      - *alias
      - *all_results
      - *version_hash

  - name: stg_dbt__models
    description: One row per invocation and enabled model, with its id.
    columns:
      - &model_execution_id
        name: model_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *materialization
      - *tags
      - *meta
      - *alias

  - name: dim_dbt__models
    description: "One row per invocation and enabled model, selected or not: its definition at the time."
    columns:
      - *model_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *database
      - *schema
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *materialization
      - *tags
      - *meta
      - *alias

  - name: seeds
    description: One row per invocation and enabled seed, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *package_name
      - *path
      - *checksum
      - *meta
      - *alias
      - *all_results
      - *version_hash

  - name: stg_dbt__seeds
    description: One row per invocation and enabled seed, with its id.
    columns:
      - &seed_execution_id
        name: seed_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *package_name
      - *path
      - *checksum
      - *meta
      - *alias

  - name: dim_dbt__seeds
    description: "One row per invocation and enabled seed, selected or not: its definition at the time."
    columns:
      - *seed_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *database
      - *schema
      - *package_name
      - *path
      - *checksum
      - *meta
      - *alias

  - name: snapshots
    description: One row per invocation and enabled snapshot, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - &strategy
        name: strategy
        description: The snapshot's strategy.
      - *meta
      - *alias
      - *all_results
      - *version_hash

  - name: stg_dbt__snapshots
    description: One row per invocation and enabled snapshot, with its id.
    columns:
      - &snapshot_execution_id
        name: snapshot_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *strategy
      - *meta
      - *alias

  - name: dim_dbt__snapshots
    description: "One row per invocation and enabled snapshot, selected or not: its definition at the time."
    columns:
      - *snapshot_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *database
      - *schema
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *strategy
      - *meta
      - *alias

  - name: sources
    description: One row per invocation and enabled source table, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - &source_name
        name: source_name
        description: The name of the source that the table belongs to.
      - &loader
        name: loader
        description: The tool that loads the source.
      - *name
      - &identifier
        name: identifier
        description: The table's name in the warehouse.
      - &loaded_at_field
        name: loaded_at_field
        description: The column that freshness is measured on.
      - &freshness
        name: freshness
        description: JSON of the freshness thresholds.
      - *all_results
      - *version_hash

  - name: stg_dbt__sources
    description: One row per invocation and enabled source table, with its id.
    columns: &stg_dbt__sources
      - name: source_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *source_name
      - *loader
      - *name
      - *identifier
      - *loaded_at_field
      - *freshness

  - name: dim_dbt__sources
    description: "One row per invocation and enabled source table, selected or not: its definition at the time."
    columns: *stg_dbt__sources

  - name: tests
    description: One row per invocation and enabled test, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *depends_on_nodes
      - *package_name
      - &test_path
        name: test_path
        description: The test's file, relative to its package.
      - *tags
      - *all_results
      - *version_hash

  - name: stg_dbt__tests
    description: One row per invocation and enabled test, with its id.
    columns: &stg_dbt__tests
      - name: test_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *depends_on_nodes
      - *package_name
      - *test_path
      - *tags

  - name: dim_dbt__tests
    description: "One row per invocation and enabled test, selected or not: its definition at the time."
    columns: *stg_dbt__tests

  - name: exposures
    description: One row per invocation and enabled exposure, with its whole definition in `all_results`.
    columns:
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - &type
        name: type
        description: The kind of exposure, such as `dashboard`.
      - &owner
        name: owner
        description: JSON object of the owner's name and email.
      - &maturity
        name: maturity
        description: The exposure's maturity.
      - *path
      - &description
        name: description
        description: The exposure's description.
      - &url
        name: url
        description: A link to the exposure.
      - *package_name
      - *depends_on_nodes
      - *tags
      - *all_results
      - *version_hash

  - name: stg_dbt__exposures
    description: One row per invocation and enabled exposure, with its id.
    columns: &stg_dbt__exposures
      - name: exposure_execution_id
        description: MD5 of the invocation id, a hyphen and the node id. A fact and a dimension row of one invocation and node share it.
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *name
      - *type
      - *owner
      - *maturity
      - *path
      - *description
      - *url
      - *package_name
      - *depends_on_nodes
      - *tags

  - name: dim_dbt__exposures
    description: "One row per invocation and enabled exposure, selected or not: its definition at the time."
    columns: *stg_dbt__exposures

  - name: stg_dbt__current_graphs
    description: "One row per project and target: its latest invocation that has a graph."
    columns:
      - &project_name
        name: project_name
        description: The name of the root project.
      - &target_name
        name: target_name
        description: The name of the target.
      - *command_invocation_id
      - *run_started_at
      - *graph_id

  - name: dim_dbt__current_models
    description: One row per model in the latest graph of each project and target, with its latest successful runs there.
    columns:
      - *model_execution_id
      - *command_invocation_id
      - *node_id
      - *run_started_at
      - *database
      - *schema
      - *name
      - *depends_on_nodes
      - *package_name
      - *path
      - *checksum
      - *materialization
      - *tags
      - *meta
      - *alias
      - name: last_full_refresh_run_completed_at
        description: When the latest successful full refresh ended, in UTC.
      - name: last_full_refresh_run_total_runtime
        description: Seconds that the latest successful full refresh took.
      - name: last_full_refresh_run_rows_affected
        description: Rows written by the latest successful full refresh.
      - name: last_run_completed_at
        description: When the latest successful run ended, in UTC.
      - name: last_run_total_runtime
        description: Seconds that the latest successful run took.
      - name: last_run_rows_affected
        description: Rows written by the latest successful run.
      - name: last_incremental_run_completed_at
        description: When the latest successful run that was no full refresh ended, in UTC.
      - name: last_incremental_run_total_runtime
        description: Seconds that the latest successful run that was no full refresh took.
      - name: last_incremental_run_rows_affected
        description: Rows written by the latest successful run that was no full refresh.
      - name: last_full_refresh_run_bytes_processed
        description: Bytes scanned by the latest successful full refresh.
      - name: last_run_bytes_processed
        description: Bytes scanned by the latest successful run.
      - name: last_incremental_run_bytes_processed
        description: Bytes scanned by the latest successful run that was no full refresh.
      - *project_name
      - *target_name
