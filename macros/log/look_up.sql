{# Definitions count as stored only once a complete invocation names them, and not if their table had been dropped. #}

{#
    One query for all that the log knows which bears on this run:
      same_parse   the stored graph that came from the same inputs, if any
      graphs       by hash, the graph with this run's hash or, before that hash is known, the target's latest graphs
      job_seconds  the seconds that the job run's other invocations spent on each node
#}
{% macro look_up_run(store, run, project, job) %}
    {%- set parse_hash = project['parse_hash'] or 'none' %}
    {%- set sql %}
        select kind, id, graph_hash, seconds from (
            select
                case when parse_hash = '{{ parse_hash }}' then 'same_parse' else 'graph' end as kind,
                max(graph_id) as id,
                graph_hash,
                cast(null as {{ store['dialect']['types']['float'] }}) as seconds,
                max(upload_id) as last_upload_id
            from {{ store['relations']['invocations'] }}
            where graph_hash is not null and (
                parse_hash = '{{ parse_hash }}'
                or {% if project['hash'] %}graph_hash = '{{ project['hash'] }}'
                {% else %}{{ dbt_artifacts.same_project_and_target(run, project['masks']) }}{% endif %}
            )
            group by 1, 3
            order by kind desc, last_upload_id desc
            limit 50
        ) as graphs
        {{ dbt_artifacts.job_seconds_query(store, run, project, job) if job['orchestrator'] }}
    {% endset %}

    {%- set known = {'same_parse': none, 'graphs': {}, 'job_seconds': {}} %}
    {%- for kind, id, graph_hash, seconds in run_query(sql).rows %}
        {%- set stored = {'graph_id': id, 'graph_hash': graph_hash} %}
        {%- if kind == 'node' %}
            {%- do known['job_seconds'].update({id: (seconds or 0) | float}) %}
        {%- elif not store['created'] %}
            {%- do known['graphs'].update({graph_hash: stored}) %}
            {%- if kind == 'same_parse' %}{% do known.update({'same_parse': stored}) %}{% endif %}
        {%- endif %}
    {%- endfor %}
    {%- do return(known) %}
{%- endmacro %}


{% macro job_seconds_query(store, run, project, job) %}
    union all
    select 'node', node_id, null, sum(total_node_runtime)
    from {{ store['relations']['executions'] }}
    where run_started_at between {{ dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], -7)) }}
            and {{ dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], 7)) }}
        and node_id is not null
        and status not in ('{{ dbt_artifacts.idle_statuses() | join("', '") }}')
        and upload_id in (
            select min(upload_id)
            from {{ store['relations']['invocations'] }}
            where job_run_id = {{ dbt_artifacts.text_literal(
                dbt_artifacts.plain_text(job['job_run_id'], project['masks'])
            ) }}
                and command_invocation_id <> {{ dbt_artifacts.text_literal(run['invocation_id']) }}
                and {{ dbt_artifacts.same_project_and_target(run, project['masks']) }}
            group by command_invocation_id
        )
    group by node_id
{% endmacro %}


{# The version hashes of the target's latest graphs. Older ones are stored again, so this does not grow with history. #}
{% macro look_up_versions(store, run, project) %}
    {%- set stored = {} %}
    {%- if store['created'] %}{% do return(stored) %}{% endif %}
    {%- set sql %}
        select distinct members.version_hash
        from {{ store['relations']['graph_members'] }} as members
        inner join (
            select graph_id, max(upload_id) as last_upload_id
            from {{ store['relations']['invocations'] }}
            where graph_id is not null and {{ dbt_artifacts.same_project_and_target(run, project['masks']) }}
            group by graph_id
            order by last_upload_id desc
            limit 10
        ) as recent on members.graph_id = recent.graph_id
    {% endset %}
    {%- for row in run_query(sql).rows %}{% do stored.update({row[0]: true}) %}{% endfor %}
    {%- do return(stored) %}
{%- endmacro %}


{% macro same_project_and_target(run, masks) -%}
    {%- for column, name in [
        ['project_name', run['project_name'] or ''], ['target_name', run['target']['name'] or '']
    ] -%}
        {{ ' and ' if not loop.first }}coalesce({{ column }}, '') =
        {{ dbt_artifacts.text_literal(dbt_artifacts.plain_text(name, masks) if masks['values'] else name) }}
    {%- endfor -%}
{%- endmacro %}
