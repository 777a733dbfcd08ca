{#
    A project, from the stable nodes of its graph, the `links` between nodes that are not stored, and its masks:
      nodes           the nodes to store, by id, without `depends_on` and not yet masked
      texts           the same as JSON
      version_hashes  the hash of each one's definition
      hash            the hash of them all, or none
      parents         the ids that each node depends on, for nodes that are not stored too
      macros          the macros that each node calls; running a node adds to them, so they are not hashed
      renamed         the id to store for each test that has a secret in dbt's id
      masks           as given
#}
{% macro describe_graph(entries, links, masks, settings) %}
    {%- set renamed = dbt_artifacts.renamed_tests(entries, masks) %}
    {%- set entries = dbt_artifacts.with_new_names(entries, renamed) if renamed else entries %}
    {%- set ids, nodes, parents, macros = zip(*entries) | list or [[], [], [], []] %}
    {%- set texts = dbt_artifacts.json_texts(nodes) %}

    {%- set salt = ('brief' if settings['exclude_all_results'] else '') ~ ('blind' if masks['is_blind'] else '') %}
    {%- set hashes = [] %}
    {%- for node, text, upstream in zip(nodes, texts, parents) %}
        {%- set has_secret = masks['needles'] and masks['needles'] | select('in', text) | list %}
        {%- do hashes.append(local_md5(
            salt ~ upstream ~ (dbt_artifacts.without_secrets(node, text, masks) if has_secret else text)
        )) %}
    {%- endfor %}

    {%- set parts = hashes + [links | dictsort ~ ''] %}
    {%- do parts.sort() %}
    {%- do return({
        'nodes': dict(zip(ids, nodes)),
        'texts': dict(zip(ids, texts)),
        'version_hashes': dict(zip(ids, hashes)),
        'hash': local_md5(parts | join) if nodes else none,
        'parents': dict(zip(ids, parents), **links),
        'macros': dict(zip(ids, macros)),
        'renamed': renamed,
        'masks': masks,
    }) %}
{%- endmacro %}


{# A rotated secret is no new definition. What tells nodes apart counts, even if it looks like a secret. #}
{% macro without_secrets(node, text, masks) %}
    {%- set state = namespace(text=text) %}
    {%- for needle in masks['needles'] %}{% set state.text = state.text | replace(needle, '*') %}{% endfor %}
    {%- do return(state.text ~ [
        node['unique_id'], node['database'], node['schema'], node['alias'], node['identifier'],
        node['original_file_path'], (node['config'] or {})['materialized'], (node['columns'] or {}) | list,
    ]) %}
{%- endmacro %}


{% macro renamed_tests(entries, masks) %}
    {%- set renamed = {} %}
    {%- for chunk in entries | batch(100) %}
        {%- set tests = {} %}
        {%- for node_id, node, _, _ in chunk if node_id[:5] == 'test.' %}
            {%- set arguments = (node['test_metadata'] or {})['kwargs'] or {} %}
            {%- if arguments | length != 2 or 'column_name' not in arguments %}
                {%- do tests.update({node_id: arguments}) %}
            {%- endif %}
        {%- endfor %}
        {%- set is_suspect = tests
            and dbt_artifacts.may_hold_secret(dbt_artifacts.any_json(tests | items | list), masks) %}
        {%- for node_id, arguments in (tests if is_suspect else {}).items() %}
            {%- set stored_id = dbt_artifacts.mask_test_id(node_id, arguments, masks) %}
            {%- if stored_id != node_id %}{% do renamed.update({node_id: stored_id}) %}{% endif %}
        {%- endfor %}
    {%- endfor %}
    {%- do return(renamed) %}
{%- endmacro %}


{% macro with_new_names(entries, renamed) %}
    {%- set copies = [] %}
    {%- for node_id, node, parents, macros in entries %}
        {%- do copies.append(
            [renamed[node_id], dbt_artifacts.with_new_name(node, node_id, renamed[node_id]), parents, macros]
            if node_id in renamed else [node_id, node, parents, macros]
        ) %}
    {%- endfor %}
    {%- do return(copies) %}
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
