{# One row for each node whose definition is not among those `stored`. #}
{% macro node_version_rows(project, stored, settings) %}
    {% set masks = project['masks'] %}
    {% set blank_count = dbt_artifacts.unstable_node_keys() | length %}
    {% set config_hashes = {} %}
    {% set rows = [] %}

    {% for node_id, hash in project['version_hashes'].items() if hash not in stored %}
        {# describe_graph puts the blanked keys first. #}
        {% set node = dict((project['nodes'][node_id] | items | list)[blank_count:]) %}
        {% do node.update({
            'depends_on': {'macros': project['macros'][node_id], 'nodes': project['parents'][node_id]}
        }) %}

        {# Most nodes share their config with others. #}
        {% set config_text = [node['config'], node['unrendered_config']] ~ '' %}
        {% if config_text not in config_hashes %}
            {% do config_hashes.update({config_text: dbt_artifacts.config_hash(node, masks)}) %}
        {% endif %}
        {% if 'hook' in config_text or 'sql_header' in config_text %}
            {% for key in ['config', 'unrendered_config'] if node[key] is mapping and (
                node[key]['pre-hook'] or node[key]['post-hook'] or 'pre_hook' in node[key] or 'post_hook' in node[key]
                or 'sql_header' in node[key]
            ) %}
                {% do node.update({key: dbt_artifacts.hash_hooks(node[key], masks)}) %}
            {% endfor %}
        {% endif %}
        {% set config = node['config'] or {} %}
        {% set meta = config['meta'] or node['meta'] or {} %}
        {% set meta = meta if meta is mapping else {} %}

        {% set columns = [] %}
        {% for name, column in (node['columns'] or {}) | items %}
            {% do columns.append({
                'name': name, 'data_type': column['data_type'] or none,
                'is_documented': (column['description'] or '') | trim != '',
            }) %}
        {% endfor %}

        {% set shape %}{% for column in columns %}{{ [column['name'], column['data_type']] }}{% endfor %}{% endset %}
        {% set docs -%}
            {{ node['description'] or '' }}
            {%- for _, column in (node['columns'] or {}) | items %}{{ column['description'] or '' }}{% endfor %}
        {%- endset %}

        {% set owner = ('owner' in node and node['owner']) or ('owner' in meta and meta['owner']) or node['group']
            or none %}
        {% set properties = {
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
            'depends_on_nodes': project['parents'][node_id],
            'owner_name': (owner['name'] or owner['email'] or none) if owner is mapping else owner,
            'is_documented': (node['description'] or '') | trim != '',
            'columns': columns,
            'config_hash': config_hashes[config_text],
            'columns_hash': local_md5(shape) if columns else none,
            'docs_hash': local_md5([docs] ~ '') if docs else none,
        } %}
        {% set resource_type = node_id.split('.')[0] %}
        {% if resource_type == 'test' %}
            {% set test = node['test_metadata'] or {} %}
            {% do properties.update({
                'test_name': test['name'] or none,
                'tested_node_id': node['attached_node'] or (
                    project['parents'][node_id][0] if project['parents'][node_id] | length == 1 else none
                ),
                'column_name': node['column_name'] or none,
            }) %}
        {% elif resource_type == 'snapshot' %}
            {% do properties.update({'strategy': config['strategy'] or none}) %}
        {% elif resource_type in ['source', 'exposure'] %}
            {% for key in (
                ['source_name', 'loader', 'identifier', 'loaded_at_field', 'freshness'] if resource_type == 'source'
                else ['type', 'owner', 'maturity', 'description', 'url']
            ) %}
                {% do properties.update({key: node[key] or ('' if key in ['loader', 'description'] else none)}) %}
            {% endfor %}
        {% endif %}

        {% do rows.append({
            'version_hash': hash,
            'node_id': node_id,
            'resource_type': resource_type,
            'properties': properties,
            'all_results': none if settings['exclude_all_results'] else node,
        }) %}
    {% endfor %}
    {% do return(rows) %}
{% endmacro %}


{# A hash of the settings that the project gave. dbt's own defaults are left out, since an upgrade adds to them. #}
{% macro config_hash(node, masks) %}
    {% set config = node['config'] or {} %}
    {% set given = {'materialized': config['materialized']} %}
    {% for key in (node['unrendered_config'] if node['unrendered_config'] is mapping else config) %}
        {% set key = key | replace('_hook', '-hook') %}
        {% if config[key] or config[key] is false %}{% do given.update({key: config[key]}) %}{% endif %}
    {% endfor %}
    {% do return(local_md5(tojson(dbt_artifacts.plain_value(given, masks), sort_keys=true))) %}
{% endmacro %}
