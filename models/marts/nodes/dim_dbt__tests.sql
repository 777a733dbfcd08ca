{% if dbt_artifacts.can_build() %}

select * from {{ dbt_artifacts.our('stg_dbt__tests') }}

{% else %}
{{ dbt_artifacts.empty_model() }}
{% endif %}
