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

    It hashes a repr, which never raises, and calls a macro only for the few nodes that need one.
#}
{% macro describe_graph(manifest, secrets, settings) %}
    {% set blanks = {} %}
    {% for key in dbt_artifacts.unstable_node_keys() %}{% do blanks.update({key: none}) %}{% endfor %}
    {% set entries = [] %}

    {% for section in ['nodes', 'sources', 'exposures', 'functions'] %}
        {% for node_id, given in (manifest[section] or {}).items()
            if node_id[:9] not in ['operation', 'analysis.'] and (given['config'] or {})['enabled'] is not false %}
            {# The blanks come first, so that it makes no difference which of them dbt gave. #}
            {% set node = blanks.copy() %}
            {% set depends_on = given['depends_on'] or {} %}
            {% set upstream = depends_on['nodes'] or [] %}
            {% set upstream = upstream | unique(case_sensitive=true) | sort(case_sensitive=true)
                if upstream[1:] else upstream %}
            {% do node.update(given) %}
            {% do node.update(blanks) %}
            {# `language` is an enum after a full parse, and text after a partial one. #}
            {% do node.update(
                {'depends_on': upstream, 'language': node['language'] ~ ''}
                    if 'language' in node else {'depends_on': upstream}
            ) %}
            {# dbt builds these lists from sets. #}
            {% for key in ['tags', 'sources', 'primary_key'] if key in node and node[key] and node[key][1:] %}
                {% do node.update({key: node[key] | sort(case_sensitive=true)}) %}
            {% endfor %}

            {% set config = node['config'] or {} %}
            {% if config['tags'] is not string and (config['tags'] or [])[1:] %}
                {% do node.update({'config': config.copy()}) %}
                {% do node['config'].update({'tags': config['tags'] | sort(case_sensitive=true)}) %}
            {% endif %}
            {% for column in (node['columns'] or {}).values() if column['tags'] %}
                {% do node.update({'columns': dbt_artifacts.with_sorted_tags(node['columns'])}) %}
                {% break %}
            {% endfor %}

            {% do entries.append([node_id, node, depends_on['macros'] or []]) %}
        {% endfor %}
    {% endfor %}

    {% set nodes = entries | map(attribute=1) | list %}
    {% set texts = nodes | map('string') | list %}
    {% set secrets = secrets + dbt_artifacts.secrets_in_nodes(nodes, texts, settings['variables']) %}
    {% set masks = dbt_artifacts.build_masks(secrets) if secrets else {'values': [], 'needles': []} %}
    {% set salt = 'brief' if settings['exclude_all_results'] else '' %}
    {% set hashes = [] %}
    {% for node, text in zip(nodes, texts) %}
        {% set is_uneven = 'datetime.' in text or masks['needles'] and masks['needles'] | select('in', text) | list %}
        {% do hashes.append(local_md5(salt ~ (dbt_artifacts.even_text(node, text, masks) if is_uneven else text))) %}
    {% endfor %}

    {% set ids = entries | map('first') | list %}
    {% set links = dbt_artifacts.semantic_parents(manifest)
        if manifest['semantic_models'] or manifest['metrics'] else {} %}
    {% set parts = hashes + [links | dictsort ~ ''] %}
    {% do parts.sort() %}
    {% do return({
        'nodes': dict(zip(ids, nodes)),
        'version_hashes': dict(zip(ids, hashes)),
        'hash': local_md5(parts | join) if nodes else none,
        'parents': dict(zip(ids, nodes | map(attribute='depends_on')) | list + links.items() | list),
        'macros': dict(zip(ids, entries | map('last'))),
        'masks': masks,
    }) %}
{% endmacro %}


{# The text to hash. A date is text after a partial parse and in a manifest; a rotated secret is no new definition. #}
{% macro even_text(node, text, masks) %}
    {% set state = namespace(text=text) %}
    {% if 'datetime.' in text %}
        {% set state.text = dbt_artifacts.plain_value(node, {'values': [], 'needles': []}) ~ '' %}
    {% endif %}
    {% for needle in masks['needles'] %}{% set state.text = state.text | replace(needle, '*') %}{% endfor %}
    {% do return(state.text) %}
{% endmacro %}


{% macro with_sorted_tags(columns) %}
    {% set copies = {} %}
    {% for name, column in columns.items() %}
        {% set copy = column.copy() %}
        {% if column['tags'] %}{% do copy.update({'tags': column['tags'] | sort(case_sensitive=true)}) %}{% endif %}
        {% if (column['config'] or {})['tags'] and column['config']['tags'] is not string %}
            {% do copy.update({'config': column['config'].copy()}) %}
            {% do copy['config'].update({'tags': column['config']['tags'] | sort(case_sensitive=true)}) %}
        {% endif %}
        {% do copies.update({name: copy}) %}
    {% endfor %}
    {% do return(copies) %}
{% endmacro %}


{# These are not stored, but an exposure can depend on models through them. #}
{% macro semantic_parents(manifest) %}
    {% set parents = {} %}
    {% for section in ['semantic_models', 'metrics', 'saved_queries'] %}
        {% for node_id, given in (manifest[section] or {}).items() %}
            {% do parents.update({
                node_id: (
                    (given['depends_on'] or {})['nodes'] or []
                ) | unique(case_sensitive=true) | sort(case_sensitive=true)
            }) %}
        {% endfor %}
    {% endfor %}
    {% do return(parents) %}
{% endmacro %}
