{# Keys that differ between parses or runs of an unchanged project, or that hold rendered SQL. They are never stored. #}
{% macro unstable_node_keys() %}
    {% do return([
        'created_at', 'root_path', 'defer_relation', 'deferred', 'build_path', 'compiled', 'compiled_path',
        'compiled_code', 'compiled_sql', 'extra_ctes', 'extra_ctes_injected', 'config_call_dict',
        'unrendered_config_call_dict', '_pre_injected_sql', '_event_status', 'batch',
    ]) %}
{% endmacro %}


{#
    Hashes a project: dbt's `graph`, or a manifest, or {} when there is none. Returns
      nodes           the nodes to store, by id
      version_hashes  the hash of each one's definition
      hash            the hash of them all, or none
      parents         the ids that each node depends on, for nodes that are not stored too
      macros          the macros that each node calls; running a node adds to them, so they are not hashed
      masks           how to mask `secrets` and the ones that the nodes name

    This is all that the hook does for each node of an unchanged project. It hashes a repr, which never raises, and
    calls a macro only for the few nodes that need one.
#}
{% macro describe_graph(manifest, secrets, settings) %}
    {% set blanks = {} %}
    {% for key in dbt_artifacts.unstable_node_keys() %}{% do blanks.update({key: none}) %}{% endfor %}
    {% set secrets = secrets | list %}
    {% set nodes, texts, parents, macros = {}, {}, {}, {} %}

    {% for section in ['nodes', 'sources', 'exposures', 'functions'] %}
        {% for node_id, given in (manifest[section] or {}).items()
            if node_id[:9] not in ['operation', 'analysis.'] and (given['config'] or {})['enabled'] is not false %}
            {# The blanks come first, so that it makes no difference which of them dbt gave. #}
            {% set node = blanks.copy() %}
            {% set depends_on = given['depends_on'] or {} %}
            {% set upstream = depends_on['nodes'] or [] %}
            {% set upstream = upstream | unique(true) | sort(false, true) if upstream[1:] else upstream %}
            {% do node.update(given) %}
            {% do node.update(blanks) %}
            {% do node.update({'depends_on': upstream}) %}
            {# An enum after a full parse, and text after a partial one. #}
            {% if 'language' in node %}{% do node.update({'language': node['language'] ~ ''}) %}{% endif %}
            {% for key in ['tags', 'sources', 'primary_key'] if key in node and node[key] and node[key][1:] %}
                {% do node.update({key: node[key] | sort(false, true)}) %}
            {% endfor %}

            {% set state = namespace(text=node ~ '') %}
            {% if "'tags': ['" in state.text and dbt_artifacts.sort_inner_tags(node) %}{% set state.text = node ~ '' %}{% endif %}
            {% set lowered = state.text | lower %}
            {% if 'passw' in lowered or 'passphrase' in lowered or 'secret' in lowered or 'token' in lowered
                or 'credential' in lowered or 'api' in lowered or 'private' in lowered
                or 'access' in lowered | replace("'access'", '') %}
                {% do secrets.extend(dbt_artifacts.node_secrets(node, settings['variables'])) %}
            {% endif %}
            {# A date is text after a partial parse and in a manifest. #}
            {% if 'datetime.' in lowered %}
                {% set state.text = dbt_artifacts.plain_value(node, {'values': [], 'needles': []}) ~ '' %}
            {% endif %}

            {% do nodes.update({node_id: node}) %}
            {% do texts.update({node_id: state.text}) %}
            {% do parents.update({node_id: upstream}) %}
            {% do macros.update({node_id: depends_on['macros'] or []}) %}
        {% endfor %}
    {% endfor %}

    {% set masks = dbt_artifacts.build_masks(secrets) %}
    {% set salt = 'brief' if settings['exclude_all_results'] else '' %}
    {% set version_hashes = {} %}
    {% for node_id, text in texts.items() %}
        {# A rotated secret is no new definition. #}
        {% set state = namespace(text=text) %}
        {% for needle in masks['needles'] if needle in text %}{% set state.text = state.text | replace(needle, '*') %}{% endfor %}
        {% do version_hashes.update({node_id: local_md5(salt ~ state.text)}) %}
    {% endfor %}

    {# An exposure can depend on models through these. #}
    {% set links = [] %}
    {% for section in ['semantic_models', 'metrics', 'saved_queries'] %}
        {% for node_id, given in (manifest[section] or {}).items() %}
            {% do parents.update({node_id: ((given['depends_on'] or {})['nodes'] or []) | unique(true) | sort(false, true)}) %}
            {% do links.append([node_id, parents[node_id]] ~ '') %}
        {% endfor %}
    {% endfor %}

    {% set parts = version_hashes.values() | list + links %}
    {% do parts.sort() %}
    {% do return({
        'nodes': nodes,
        'version_hashes': version_hashes,
        'hash': local_md5(parts | join) if nodes else none,
        'parents': parents,
        'macros': macros,
        'masks': masks,
    }) %}
{% endmacro %}


{# dbt builds the tags of configs and columns from sets. Sorts them in our copy of a node; true if it changed any. #}
{% macro sort_inner_tags(node) %}
    {% set changes = {} %}
    {% set config = node['config'] or {} %}
    {% if config['tags'] is not string and (config['tags'] or [])[1:] %}
        {% set config = config.copy() %}
        {% do config.update({'tags': config['tags'] | sort(false, true)}) %}
        {% do changes.update({'config': config}) %}
    {% endif %}
    {% for name, column in (node['columns'] or {}).items() if (column['tags'] or [])[1:] %}
        {% set column = column.copy() %}
        {% do column.update({'tags': column['tags'] | sort(false, true)}) %}
        {% do dbt_artifacts.sort_inner_tags(column) %}
        {% do changes.setdefault('columns', node['columns'].copy()).update({name: column}) %}
    {% endfor %}
    {% do node.update(changes) %}
    {% do return(changes | length > 0) %}
{% endmacro %}
