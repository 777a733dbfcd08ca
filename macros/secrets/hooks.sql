{% macro hash_node_hooks(node, masks) %}
    {%- set hashed = node.copy() %}
    {%- for key in ['config', 'unrendered_config'] if node[key] is mapping %}
        {%- do hashed.update({key: dbt_artifacts.hash_hooks(node[key], masks)}) %}
    {%- endfor %}
    {%- do return(hashed) %}
{%- endmacro %}


{# A config with the SQL of its hooks replaced by hashes: dbt may have rendered any secret into them. #}
{% macro hash_hooks(config, masks) %}
    {%- set hashed = {} %}
    {%- do hashed.update(config) %}
    {%- for key in ['pre-hook', 'post-hook', 'pre_hook', 'post_hook', 'sql_header'] if config[key] %}
        {%- set is_list = config[key] is iterable and config[key] is not string and config[key] is not mapping %}
        {%- set hooks = [] %}
        {%- for hook in (config[key] if is_list else [config[key]]) %}
            {%- set sql = dbt_artifacts.plain_value(hook['sql'] if hook is mapping else hook, masks) %}
            {%- set digest = 'md5:' ~ local_md5(sql ~ '') %}
            {%- do hooks.append(
                {'sql': digest, 'transaction': hook['transaction'] is not false} if hook is mapping else digest
            ) %}
        {%- endfor %}
        {%- do hashed.update({key: hooks if is_list else hooks[0]}) %}
    {%- endfor %}
    {%- do return(hashed) %}
{%- endmacro %}
