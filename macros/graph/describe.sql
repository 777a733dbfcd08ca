{#
    Hashes a project: dbt's `graph`, or a manifest, or {} when there is none. Returns
      nodes           the nodes to store, by id, without `depends_on`
      texts           the same as JSON
      version_hashes  the hash of each one's definition
      hash            the hash of them all, or none
      parents         the ids that each node depends on, for nodes that are not stored too
      macros          the macros that each node calls; running a node adds to them, so they are not hashed
      masks           how to mask `secrets` and the ones that the nodes name
#}
{% macro describe_graph(manifest, secrets, settings) %}
    {%- set entries = dbt_artifacts.stable_nodes(manifest) %}
    {%- set ids, nodes, parents, macros = zip(*entries) | list or [[], [], [], []] %}
    {%- set texts = [] %}
    {%- for chunk in nodes | batch(100) %}
        {%- set lines = dbt_artifacts.attempt(dbt_artifacts.json_lines, chunk, tojson)
            or dbt_artifacts.json_lines(chunk, dbt_artifacts.any_json) %}
        {%- do texts.extend(lines.split('\n')[:-1]) %}
    {%- endfor %}

    {%- set secrets = secrets + dbt_artifacts.secrets_in_nodes(nodes, texts, settings['variables']) %}
    {%- set masks = dbt_artifacts.build_masks(secrets) if secrets else dbt_artifacts.no_masks() %}
    {%- set salt = 'brief' if settings['exclude_all_results'] else '' %}
    {%- set hashes = [] %}
    {%- for text, upstream in zip(texts, parents) %}
        {#- A rotated secret is no new definition. #}
        {%- set has_secret = masks['needles'] and masks['needles'] | select('in', text) | list %}
        {%- do hashes.append(local_md5(
            salt ~ upstream ~ (dbt_artifacts.without_needles(text, masks) if has_secret else text)
        )) %}
    {%- endfor %}

    {%- set links = dbt_artifacts.semantic_parents(manifest)
        if manifest['semantic_models'] or manifest['metrics'] else {} %}
    {%- set parts = hashes + [links | dictsort ~ ''] %}
    {%- do parts.sort() %}
    {%- do return({
        'nodes': dict(zip(ids, nodes)),
        'texts': dict(zip(ids, texts)),
        'version_hashes': dict(zip(ids, hashes)),
        'hash': local_md5(parts | join) if nodes else none,
        'parents': dict(zip(ids, parents), **links),
        'macros': dict(zip(ids, macros)),
        'masks': masks,
    }) %}
{%- endmacro %}


{% macro json_lines(values, encode) %}{% for value in values %}{{ encode(value) }}
{% endfor %}{% endmacro %}


{% macro without_needles(text, masks) %}
    {%- set state = namespace(text=text) %}
    {%- for needle in masks['needles'] %}{% set state.text = state.text | replace(needle, '*') %}{% endfor %}
    {%- do return(state.text) %}
{%- endmacro %}


{# These are not stored, but an exposure can depend on models through them. #}
{% macro semantic_parents(manifest) %}
    {%- set parents = {} %}
    {%- for section in ['semantic_models', 'metrics', 'saved_queries'] %}
        {%- for node_id, given in (manifest[section] or {}).items() %}
            {%- do parents.update({
                node_id: (
                    (given['depends_on'] or {})['nodes'] or []
                ) | unique(case_sensitive=true) | sort(case_sensitive=true)
            }) %}
        {%- endfor %}
    {%- endfor %}
    {%- do return(parents) %}
{%- endmacro %}
