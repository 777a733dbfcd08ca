-- depends_on: {{ dbt_artifacts.our('invocations') }}

select
    graph_id,
    version_hash
from {{ dbt_artifacts.log_table('graph_members') }} as members
