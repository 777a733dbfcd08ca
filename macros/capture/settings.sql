{# What the project that does the recording asks for, and the secrets that it knows. #}
{% macro capture_settings() %}
    {%- set variables = dbt_artifacts.unrendered_vars() %}
    {%- set settings = {'variables': variables, 'parsed_env_vars': dbt_artifacts.parsed_env_vars()} %}

    {%- for name in ['env_vars', 'dbt_vars'] %}
        {%- set names = dbt_artifacts.read_var(name, variables) or [] %}
        {%- set names = names if names is iterable and names is not string else [names] %}
        {%- do settings.update({name: names | map('string') | list}) %}
    {%- endfor %}

    {%- for name in ['exclude_all_results', 'store_compiled_sql'] %}
        {%- do settings.update({name: dbt_artifacts.is_var_on(name, variables)}) %}
    {%- endfor %}

    {%- set secrets = [] %}
    {%- if dbt_artifacts.is_secret_name(variables) %}
        {%- do secrets.extend(
            dbt_artifacts.secrets_under_keys(variables) + dbt_artifacts.secrets_in_calls(variables ~ '', variables)
        ) %}
    {%- endif %}
    {%- set parsed = settings['parsed_env_vars'] %}
    {%- for name in settings['env_vars'] + parsed['tracked'] | list + parsed['untracked']
        if dbt_artifacts.is_secret_name(name) %}
        {%- do secrets.append(dbt_artifacts.read_env_var(name)) %}
    {%- endfor %}
    {%- do return(dict(settings, secrets=secrets)) %}
{%- endmacro %}
