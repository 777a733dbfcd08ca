{#
    Stores one run, given the description of its project's graph.

    The order matters. The invocation goes last, and the views show nothing of an upload without one. The executions
    go before the look-up: they tell a concurrent prune that an upload may be relying on stored definitions.
#}
{% macro record_run(store, run, project, settings) %}
    {%- set now = dbt_artifacts.utc_now() %}
    {#- Upload ids sort by time, so the views pick the first upload of an invocation with min(). #}
    {%- set upload_id = modules.re.sub('\\D', '', now) ~ local_md5(invocation_id ~ run['invocation_id'])[:12] %}
    {%- set shared = {
        'upload_id': upload_id,
        'command_invocation_id': run['invocation_id'],
        'run_started_at': dbt_artifacts.utc_text(run['started_at']),
        'recorded_at': now,
    } %}

    {%- set executions = dbt_artifacts.execution_rows(run, project, settings) %}
    {%- set rows = executions or [{'node_id': none}] %}
    {%- do dbt_artifacts.insert_rows(store, 'executions', rows, project['masks'], shared) %}

    {%- set job = dbt_artifacts.job_context(run) %}
    {%- set known = dbt_artifacts.look_up_run(store, run, project, job) %}
    {%- set is_partial = project['whole_graph'] and not known['same_parse'] %}
    {%- set project = dbt_artifacts.whole_project(project, settings) if is_partial else project %}
    {%- set stored = known['same_parse'] or known['graphs'].get(project['hash']) %}
    {%- if project['hash'] and not stored %}
        {%- do dbt_artifacts.record_graph(store, run, project, settings, upload_id, now) %}
    {%- endif %}

    {%- set path = dbt_artifacts.critical_path(project, executions, known['job_seconds']) %}
    {%- set invocation = dbt_artifacts.invocation_row(run, job, executions, path, settings) %}
    {%- do invocation.update(
        stored or {'graph_id': upload_id if project['hash'] else none, 'graph_hash': project['hash']}
    ) %}
    {%- do invocation.update({'parse_hash': project['parse_hash'] or none}) %}
    {%- do dbt_artifacts.insert_rows(store, 'invocations', [invocation], project['masks'], shared) %}
{%- endmacro %}


{% macro record_graph(store, run, project, settings, graph_id, now) %}
    {%- set stored = dbt_artifacts.look_up_versions(store, run, project) %}
    {%- set upstream = dbt_artifacts.exposure_upstream_rows(project) %}

    {%- set versions = dbt_artifacts.node_version_rows(project, stored, settings) %}
    {%- for row in upstream if row['version_hash'] not in stored %}{% do versions.append(row) %}{% endfor %}
    {%- do dbt_artifacts.insert_rows(store, 'node_versions', versions, project['masks'], {'recorded_at': now}) %}

    {%- set members = [] %}
    {%- for hash in project['version_hashes'].values() | list + upstream | map(attribute='version_hash') | list %}
        {%- do members.append({'version_hash': hash}) %}
    {%- endfor %}
    {%- do dbt_artifacts.insert_rows(
        store, 'graph_members', members, project['masks'], {'graph_id': graph_id, 'recorded_at': now}
    ) %}
{%- endmacro %}
