{# What the project that does the recording asks for, and the secrets that it knows. #}
{% macro capture_settings() %}
    {%- set internals = dbt_artifacts.attempt(dbt_artifacts.read_internals) %}
    {%- set variables = dbt_artifacts.merged_vars(internals['vars']) if internals else none %}
    {#- dbt 2 has no internals to read, but keeps each node's config as it was written. #}
    {%- set rules = dict(dbt_artifacts.secret_rules(), is_blind=not internals and dbt_version[:2] != '2.') %}
    {%- if rules['is_blind'] %}
        {%- do log(
            'dbt_artifacts: this dbt does not show which variables the project read, so what is recorded lacks the '
            ~ 'text that may hold a secret: descriptions, meta, config values, and a message after its first line. '
            ~ 'Upgrade dbt_artifacts.', info=true
        ) %}
    {%- endif %}
    {%- set settings = {'variables': variables, 'rules': rules} %}

    {%- for name in ['env_vars', 'dbt_vars'] %}
        {%- set names = dbt_artifacts.read_var(name, variables) or [] %}
        {%- set names = names if names is iterable and names is not string else [names] %}
        {%- do settings.update({name: names | map('string') | list}) %}
    {%- endfor %}
    {%- do settings.update({
        'exclude_all_results': dbt_artifacts.is_var_on('exclude_all_results', variables),
        'store_compiled_sql': dbt_artifacts.is_var_on('store_compiled_sql', variables),
    }) %}

    {%- set named = [variables] %}
    {%- for name in settings['env_vars'] + (internals['env_names'] if internals else []) %}
        {%- do named.append({name: dbt_artifacts.read_env_var(name)}) %}
    {%- endfor %}
    {%- for name, value in (variables or {}).items()
        if value is string and '{' in value and dbt_artifacts.is_secret_name(name, rules['names']) %}
        {%- do named.append({name: dbt_artifacts.read_var(name, variables)}) %}
    {%- endfor %}
    {%- if internals %}
        {%- do named.extend(dbt_artifacts.read_calls(internals['text'] ~ variables, variables, rules)) %}
    {%- endif %}
    {%- do return(dict(settings, secrets=dbt_artifacts.secrets_in(named, rules))) %}
{%- endmacro %}
