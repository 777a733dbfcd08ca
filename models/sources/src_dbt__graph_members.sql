-- An adapter may send an insert again.
select distinct
    graph_id,
    version_hash
from {{ dbt_artifacts.log_table('graph_members') }} as members
