{#
    An error would cost the run its record, so vars and environment variables are read in ways that raise none.
    dbt-core's `ref` carries the project's configuration and manifest. That is undocumented, so each use checks for it.
#}

{# Every var as it was written, or none where dbt does not show them. #}
{% macro unrendered_vars() %}
    {%- if builtins.ref.config is undefined or builtins.ref.config.vars is undefined %}
        {%- do return(none) %}
    {%- endif %}
    {%- set declared = builtins.ref.config.vars.to_dict() %}
    {%- set variables = {} %}
    {%- for scope in [declared, declared['dbt_artifacts'], declared[project_name], invocation_args_dict['vars']] %}
        {%- if scope is mapping %}{% do variables.update(scope) %}{% endif %}
    {%- endfor %}
    {%- do return(variables) %}
{%- endmacro %}


{% macro read_var(name, variables) %}
    {%- if variables is none %}{% do return(var(name, none)) %}{% endif %}
    {%- set value = variables.get(name) %}
    {%- do return(dbt_artifacts.render_var(name, value) if value is string and '{{' in value else value) %}
{%- endmacro %}


{% macro is_var_on(name, variables) %}
    {%- do return(dbt_artifacts.read_var('dbt_artifacts_' ~ name, variables) | lower in ['true', '1', 'yes']) %}
{%- endmacro %}


{# var() renders a text value, which can raise. Only expressions that cannot are rendered; others stay as written. #}
{% macro render_var(name, value) %}
    {%- set quoted = '(?:\'[^\'\\\\]*\'|"[^"\\\\]*")' %}
    {%- set harmless = '\\{\\{\\s*(?:target\\.\\w+|invocation_id|project_name'
        ~ '|run_started_at(?:\\.strftime\\(' ~ quoted ~ '\\))?'
        ~ '|env_var\\(\\s*' ~ quoted ~ '\\s*(?:,\\s*' ~ quoted ~ '\\s*)?\\))'
        ~ '\\s*(?:\\|\\s*(?:lower|upper|trim|int|string|as_text)\\s*)*\\}\\}' %}
    {%- set unset = [] %}
    {%- for required in modules.re.findall('env_var\\(\\s*.([^\'"]*).\\s*\\)', value) %}
        {%- if not dbt_artifacts.read_env_var(required) %}{% do unset.append(required) %}{% endif %}
    {%- endfor %}
    {%- if unset or 'DBT_ENV_SECRET' in value or modules.re.search('\\{[{%#]', modules.re.sub(harmless, '', value)) %}
        {%- do return(value) %}
    {%- endif %}
    {%- do return(var(name, value)) %}
{%- endmacro %}


{# env_var() raises for dbt's own secret prefix. #}
{% macro read_env_var(name) %}
    {%- do return('' if name.startswith('DBT_ENV_SECRET') else env_var(name, '')) %}
{%- endmacro %}


{#
    The environment variables that parsing read, since YAML reaches `graph` rendered. dbt tracks most of them, but not
    those in descriptions. Call this before env_var(), which adds to dbt's list.
#}
{% macro parsed_env_vars() %}
    {%- set manifest = builtins.ref.manifest %}
    {%- if not manifest or not manifest.files %}{% do return({'tracked': {}, 'untracked': []}) %}{% endif %}
    {%- set tracked = dict(manifest.env_vars | items | list + builtins.ref.config.project_env_vars | items | list) %}
    {%- set yaml = manifest.files.values() | selectattr('parse_file_type', 'eq', 'schema')
        | map(attribute='dfy') | join %}
    {%- set called = modules.re.findall('env_var\\s*\\(\\s*\\W{1,2}(\\w+)', yaml) if 'env_var' in yaml else [] %}
    {%- do return({'tracked': tracked, 'untracked': called | reject('in', tracked) | list}) %}
{%- endmacro %}
