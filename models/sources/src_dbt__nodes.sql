select
    invocations.command_invocation_id,
    versions.node_id,
    invocations.run_started_at,
    versions.version_hash as version_hash,
    versions.resource_type,
    versions.name,
    versions.database,
    versions.schema,
    versions.alias,
    versions.package_name,
    versions.path,
    versions.checksum,
    versions.materialization,
    versions.tags,
    versions.meta,
    versions.depends_on_nodes,
    versions.properties,
    versions.all_results
from {{ dbt_artifacts.our('invocations') }} as invocations
inner join {{ dbt_artifacts.our('src_dbt__graph_members') }} as members on invocations.graph_id = members.graph_id
inner join {{ dbt_artifacts.our('src_dbt__node_versions') }} as versions on members.version_hash = versions.version_hash
