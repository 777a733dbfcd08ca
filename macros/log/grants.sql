{# The `sources` models' grants, and for their `meta.log_writers` the privileges to record, which views may refuse. #}
{% macro log_grant_statements(store, name) %}
    {%- if not store['dialect']['has_grants'] %}{% do return([]) %}{% endif %}
    {%- set config = dbt_artifacts.log_anchor()['config'] %}
    {%- set grants = (config['grants'] or {}) | items | list %}
    {%- for privilege in store['dialect']['writer_privileges'] %}
        {%- do grants.append([privilege, (config['meta'] or {})['log_writers']]) %}
    {%- endfor %}

    {%- set statements = [] %}
    {%- for privilege, grantees in grants if grantees %}
        {%- set grant = {privilege.lstrip('+'): [grantees] if grantees is string else grantees} %}
        {%- do statements.extend(get_dcl_statement_list(store['relations'][name], grant, get_grant_sql)) %}
    {%- endfor %}
    {%- do return(statements) %}
{%- endmacro %}
