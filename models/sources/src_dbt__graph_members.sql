-- An adapter may send an insert again.
select distinct
    members.graph_id,
    members.version_hash
from {{ dbt_artifacts.log_table('graph_members') }} as members
