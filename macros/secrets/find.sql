{% macro secret_name_pattern() %}
    {%- do return(
        '(?i)passw(?:or)?d|passphrase|secret(?!ar[iy])|token(?!i[sz])|credential|(?:api|access|private)[-_. ]?key'
    ) %}
{%- endmacro %}


{% macro is_secret_name(name) %}
    {%- do return(modules.re.search(dbt_artifacts.secret_name_pattern(), name ~ '') is not none) %}
{%- endmacro %}


{# Every value, at any depth, below a key that names a secret. #}
{% macro secrets_under_keys(value) %}
    {%- set pattern = dbt_artifacts.secret_name_pattern() %}
    {%- set found = [] %}
    {%- set pending = [[value, false]] %}
    {#- A queue, since deep nesting would overflow the stack. No value has more parts than its text has characters. #}
    {%- for _ in value ~ '' %}
        {%- if not pending %}{% break %}{% endif %}
        {%- set item, is_secret = pending.pop() %}
        {%- if item is mapping %}
            {#- The keys of `column_types` are columns: the type of a column named `token` is no secret. #}
            {%- for key in item if key != 'column_types' and (is_secret or item[key]) %}
                {%- do pending.append([item[key], is_secret or modules.re.search(pattern, key ~ '') is not none]) %}
            {%- endfor %}
        {%- elif item is iterable and item is not string %}
            {%- for member in item %}{% do pending.append([member, is_secret]) %}{% endfor %}
        {%- elif is_secret and not modules.re.match('\\s*\\{\\{.*var\\(', item ~ '') %}
            {%- do found.append(item) %}
        {%- endif %}
    {%- endfor %}
    {%- do return(found) %}
{%- endmacro %}


{# The values and defaults of literal env_var('…') and var('…') calls whose name says secret. #}
{% macro secrets_in_calls(code, variables) %}
    {%- set found = [] %}
    {%- set call = '\\b(env_var|var)\\s*\\(\\s*\\\\?[\'"]([^\'"\\\\]+)\\\\?[\'"]'
        ~ '(?:\\s*,\\s*(?:default\\s*=\\s*)?\\\\?[\'"]([^\'"\\\\]*))?' %}
    {%- for function, name, default in modules.re.findall(call, code) | unique if dbt_artifacts.is_secret_name(name) %}
        {%- set value = dbt_artifacts.read_env_var(name)
            if function == 'env_var' else dbt_artifacts.read_var(name, variables) %}
        {%- do found.extend(dbt_artifacts.secrets_under_keys({name: [value, default]})) %}
    {%- endfor %}
    {%- do return(found) %}
{%- endmacro %}


{# `texts` has a text for each node. Plain searches in those spare most nodes the patterns, which are far slower. #}
{% macro secrets_in_nodes(nodes, texts, variables) %}
    {%- set found = [] %}
    {%- for node, text in zip(nodes, texts) %}
        {%- set text = text | lower %}
        {%- if 'passw' in text or 'passphrase' in text or 'secret' in text or 'token' in text or 'credential' in text
            or 'api' in text or 'private' in text or 'access' in text
            and 'access' in text | replace("'access'", '') | replace('"access"', '') %}
            {%- do found.extend(dbt_artifacts.node_secrets(node, variables)) %}
        {%- endif %}
    {%- endfor %}
    {%- do return(found) %}
{%- endmacro %}


{% macro node_secrets(node, variables) %}
    {%- set pattern = dbt_artifacts.secret_name_pattern() %}
    {%- set settings = [
        node['config'], node['unrendered_config'], node['meta'], node['source_meta'], node['external']
    ] %}
    {%- do settings.append((node['test_metadata'] or {})['kwargs']) %}
    {%- for column in (node['columns'] or {}).values() if column['meta'] %}
        {%- do settings.append(column['meta']) %}
    {%- endfor %}

    {%- set found = [] %}
    {%- for setting in settings if setting and modules.re.search(pattern, setting ~ '') %}
        {%- do found.extend(dbt_artifacts.secrets_under_keys(setting)) %}
    {%- endfor %}
    {%- set code = (node['raw_code'] or node['raw_sql'] or '') ~ settings %}
    {%- do return(found + (dbt_artifacts.secrets_in_calls(code, variables) if 'var' in code else [])) %}
{%- endmacro %}


{% macro run_secrets(run, settings) %}
    {%- set args = run['args'] %}
    {%- set named = [args['vars'], args['args'], run['custom_envs'], run['env_vars'], run['dbt_vars']] %}
    {#- When another program calls dbt in its own process, the command line is that program's. #}
    {%- for option, value in modules.re.findall('\\s(--[\\w-]+)[= ](?!-)(\\S+)', args['invocation_command'] or '') %}
        {%- do named.append({option: value}) %}
    {%- endfor %}
    {%- set may_hold_secret = dbt_artifacts.is_secret_name(named) %}
    {%- do return(settings['secrets'] + (dbt_artifacts.secrets_under_keys(named) if may_hold_secret else [])) %}
{%- endmacro %}
