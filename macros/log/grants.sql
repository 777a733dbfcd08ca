{% macro log_grant_statements(store, name) %}
    {%- set grants = (dbt_artifacts.log_anchor()['config']['grants'] or {}) if store['dialect']['has_grants'] else {} %}
    {%- set by_privilege = {} %}
    {%- for privilege, grantees in grants.items() if grantees %}
        {%- do by_privilege.update({privilege.lstrip('+'): [grantees] if grantees is string else grantees}) %}
    {%- endfor %}
    {%- do return(
        get_dcl_statement_list(store['relations'][name], by_privilege, get_grant_sql) if by_privilege else []
    ) %}
{%- endmacro %}
