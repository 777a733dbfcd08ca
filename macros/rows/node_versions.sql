{# One row for each node whose definition is not among those `stored`. This loop is hot. #}
{% macro node_version_rows(project, stored, settings) %}
    {%- set config_hashes = {} %}
    {%- set rows = [] %}

    {%- for node_id, hash in project['version_hashes'].items() if hash not in stored %}
        {%- set node = project['nodes'][node_id] %}
        {%- set parents = project['parents'][node_id] %}
        {%- set config = node['config'] or {} %}
        {%- set unrendered = node['unrendered_config'] if node['unrendered_config'] is mapping else config %}

        {#- Most nodes share their settings with others. #}
        {%- set given_settings -%}
            {{ config['materialized'] }}
            {%- for key in unrendered %}{{ [key, config[key | replace('_hook', '-hook')]] }}{% endfor %}
        {%- endset %}
        {%- if given_settings not in config_hashes %}
            {%- do config_hashes.update({
                given_settings: dbt_artifacts.config_hash(config, unrendered, project['masks']),
            }) %}
        {%- endif %}

        {%- set has_hooks = config['pre-hook'] or config['post-hook'] or 'pre_hook' in config or 'post_hook' in config
            or 'sql_header' in config or 'hook' in given_settings or 'sql_header' in given_settings %}
        {%- set text = dbt_artifacts.any_json(dbt_artifacts.hash_node_hooks(node, project['masks']))
            if has_hooks else project['texts'][node_id] %}
        {%- set meta = config['meta'] or node['meta'] or {} %}
        {%- set meta = meta if meta is mapping else {} %}

        {%- set declared = (node['columns'] or {}) | items | list %}
        {%- set columns = [] %}
        {%- for name, column in declared %}
            {%- do columns.append({
                'name': name, 'data_type': column['data_type'] or none,
                'is_documented': (column['description'] or '') | trim != '',
            }) %}
        {%- endfor %}
        {%- set shape %}{% for column in columns %}{{ [column['name'], column['data_type']] }}{% endfor %}{% endset %}
        {%- set docs -%}
            {{ node['description'] or '' }}{% for _, column in declared %}{{ column['description'] or '' }}{% endfor %}
        {%- endset %}

        {%- set owner = ('owner' in node and node['owner']) or ('owner' in meta and meta['owner']) or node['group']
            or none %}
        {%- set properties = {
            'name': node['name'] or none,
            'database': node['database'] or none,
            'schema': node['schema'] or none,
            'alias': node['alias'] or none,
            'package_name': node['package_name'] or none,
            'path': node['original_file_path'] or none,
            'checksum': (node['checksum'] or {})['checksum'] or none,
            'materialization': config['materialized'] or none,
            'tags': node['tags'] or [],
            'meta': meta,
            'depends_on_nodes': parents,
            'owner_name': (owner['name'] or owner['email'] or none) if owner is mapping else owner,
            'is_documented': (node['description'] or '') | trim != '',
            'columns': columns,
            'config_hash': config_hashes[given_settings],
            'columns_hash': local_md5(shape) if columns else none,
            'docs_hash': local_md5([docs] ~ '') if docs else none,
        } %}
        {%- set resource_type = node_id.split('.')[0] %}
        {%- if resource_type == 'test' %}
            {%- do properties.update({
                'test_name': (node['test_metadata'] or {})['name'] or none,
                'tested_node_id': node['attached_node'] or (parents[0] if parents | length == 1 else none),
                'column_name': node['column_name'] or none,
            }) %}
        {%- elif resource_type in ['snapshot', 'source', 'exposure'] %}
            {%- do properties.update(dbt_artifacts.uncommon_properties(resource_type, node)) %}
        {%- endif %}

        {#- `text` is a JSON object that lacks only `depends_on`. #}
        {%- do rows.append({
            'version_hash': hash,
            'node_id': node_id,
            'resource_type': resource_type,
            'properties': properties,
            'all_results': none if settings['exclude_all_results'] else
                '{"depends_on": ' ~ tojson({'macros': project['macros'][node_id], 'nodes': parents})
                ~ (', ' if node else '') ~ text[1:],
        }) %}
    {%- endfor %}
    {%- do return(rows) %}
{%- endmacro %}


{% macro uncommon_properties(resource_type, node) %}
    {%- if resource_type == 'snapshot' %}
        {%- do return({'strategy': (node['config'] or {})['strategy'] or none}) %}
    {%- endif %}
    {%- set properties = {} %}
    {%- for key in (
        ['source_name', 'loader', 'identifier', 'loaded_at_field', 'freshness'] if resource_type == 'source'
        else ['type', 'owner', 'maturity', 'description', 'url']
    ) %}
        {%- do properties.update({key: node[key] or ('' if key in ['loader', 'description'] else none)}) %}
    {%- endfor %}
    {%- do return(properties) %}
{%- endmacro %}


{# A hash of the settings that the project gave. dbt's own defaults are left out, since an upgrade adds to them. #}
{% macro config_hash(config, unrendered, masks) %}
    {%- set given = {'materialized': config['materialized'] or none} %}
    {%- for key in unrendered %}
        {%- set key = key | replace('_hook', '-hook') %}
        {%- if config[key] or config[key] is false %}{% do given.update({key: config[key]}) %}{% endif %}
    {%- endfor %}
    {%- set given = dbt_artifacts.plain_value(given, masks) if dbt_artifacts.needs_cleaning(given, masks) else given %}
    {#- Read back, every key is text, and so can be sorted. #}
    {%- do return(local_md5(tojson(fromjson(tojson(given)), sort_keys=true))) %}
{%- endmacro %}
