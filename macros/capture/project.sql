{#
    The description of dbt's `graph` that record_run needs.

    Hashing every node is most of the work of a small run. When the parse hash is known to the log, the graph is
    stored already, so only the nodes that ran are described. `whole_graph` is there for when it is not.
#}
{% macro capture_project(run, settings) %}
    {%- set parse_inputs = dbt_artifacts.parse_inputs(settings['parsed_env_vars']) %}
    {%- set secrets = dbt_artifacts.run_secrets(run, settings) %}
    {%- if not parse_inputs %}{% do return(dbt_artifacts.describe_graph(graph, secrets, settings)) %}{% endif %}

    {#- Parsing can also depend on the time or on flags, which then shows in one of these. #}
    {%- set nodes, texts = [], [] %}
    {%- for section in ['nodes', 'sources', 'exposures'] %}
        {%- do nodes.extend(graph[section].values()) %}
    {%- endfor %}
    {%- for node in nodes %}
        {%- do texts.append(
            node['unique_id'] ~ node['relation_name'] ~ node['description'] ~ node['config'] ~ node['raw_code']
        ) %}
    {%- endfor %}
    {%- set in_order = texts.copy() %}
    {%- do in_order.sort() %}
    {%- set known_by = {'parse_hash': local_md5(parse_inputs ~ settings['exclude_all_results'] ~ in_order | join)} %}
    {%- if run['results'] | length * 2 > nodes | length %}
        {%- do return(dict(dbt_artifacts.describe_graph(graph, secrets, settings), **known_by)) %}
    {%- endif %}

    {#- A message may quote the secret of a node that did not run. #}
    {%- set secrets = secrets + dbt_artifacts.secrets_in_nodes(nodes, texts, settings['variables']) %}
    {%- set ran = {} %}
    {%- for result in run['results'] %}
        {%- for section in ['nodes', 'sources', 'exposures', 'functions'] if result['unique_id'] in graph[section] %}
            {%- do ran.update({result['unique_id']: graph[section][result['unique_id']]}) %}
        {%- endfor %}
    {%- endfor %}
    {%- set project = dbt_artifacts.describe_graph({'nodes': ran}, secrets, settings) %}
    {%- do return(dict(project, hash=none, whole_graph=graph, secrets=secrets, **known_by)) %}
{%- endmacro %}


{# In place of a description of only the nodes that ran. #}
{% macro whole_project(project, settings) %}
    {%- set whole = dbt_artifacts.describe_graph(project['whole_graph'], project['secrets'], settings) %}
    {%- do return(dict(whole, parse_hash=project['parse_hash'])) %}
{%- endmacro %}


{#
    All that dbt's partial parsing goes by, as text: files, vars, environment variables, target and version.
    None where dbt does not show it, or does not know it all.
#}
{% macro parse_inputs(env_vars) %}
    {%- set manifest = builtins.ref.manifest %}
    {%- if not manifest or not manifest.files or not manifest.state_check or env_vars['untracked'] %}
        {%- do return(none) %}
    {%- endif %}
    {%- set state = manifest.state_check %}
    {%- set files = zip(manifest.files, manifest.files.values() | map(attribute='checksum.checksum')) | list %}
    {%- do files.sort() %}
    {%- do return([
        files, env_vars['tracked'] | dictsort, state.vars_hash, state.profile_hash,
        state.project_hashes | dictsort, builtins.ref.config.vars.to_dict(),
    ] ~ '') %}
{%- endmacro %}
