-- depends_on: {{ dbt_artifacts.our('invocations') }}
{% if dbt_artifacts.can_build() %}

select
    graph_id,
    version_hash
from {{ dbt_artifacts.log_relation('graph_members') }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
