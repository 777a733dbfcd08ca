{#
    One query, on the eight days either side of the run, for all that the log knows which bears on it:
      format_version  the newest storage format
      graph_id        the stored graph that has `graph_hash`, if any
      recent_graphs   the ids of the target's latest graphs
      job_seconds     the seconds that the job run's other invocations spent on each node
    A graph counts as stored only once a complete invocation names it, and not if a table of it was emptied since.
#}
{% macro look_up_run(store, run, graph_hash, job_run_id) %}
    {%- set relations, types = store['relations'], store['dialect']['types'] %}
    {%- set start = dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], -8)) %}
    {%- set is_near = 'run_started_at between ' ~ start ~ ' and '
        ~ dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], 8)) %}
    {%- set is_same_target = "coalesce(project_name, '') = " ~ dbt_artifacts.name_literal(run['project_name'], store)
        ~ " and coalesce(target_name, '') = " ~ dbt_artifacts.name_literal(run['target']['name'], store) %}
    {%- set sql %}
        select 'format' as kind, cast(null as {{ types['text'] }}) as id,
            cast(max(format_version) as {{ types['float'] }}) as amount
        from {{ relations['invocations'] }}
        where {{ is_near }}
        union all
        select kind, graph_id, null from (
            select case when graph_hash = '{{ graph_hash }}' then 'same' else 'recent' end as kind,
                graph_id, last_upload_id
            from (
                select graph_hash, graph_id, min(recorded_at) as first_named_at, max(upload_id) as last_upload_id
                from {{ relations['invocations'] }}
                where {{ is_near }}
                    and (graph_hash = '{{ graph_hash }}' or graph_hash is not null and {{ is_same_target }})
                group by graph_hash, graph_id
            ) as named
            where {% for table in ['node_versions', 'graph_members'] %}{{ 'and' if not loop.first }} first_named_at >= (
                select min(recorded_at) from (
                    select recorded_at from (
                        select recorded_at from {{ relations[table] }} where recorded_at < {{ start }} limit 1
                    ) as any_older
                    union all
                    select min(recorded_at) from {{ relations[table] }} where recorded_at >= {{ start }}
                ) as held
            ) {% endfor %}
            order by kind desc, last_upload_id desc
            limit 10
        ) as graphs
        {{ dbt_artifacts.job_seconds_sql(store, run, job_run_id, is_near, is_same_target) if job_run_id }}
    {% endset %}

    {%- set known = {'format_version': none, 'graph_id': none, 'recent_graphs': [], 'job_seconds': {}} %}
    {%- for kind, id, amount in dbt_artifacts.read_log(store, relations, sql) %}
        {%- if kind == 'node' %}
            {%- do known['job_seconds'].update({id: (amount or 0) | float}) %}
        {%- elif kind == 'recent' %}
            {%- do known['recent_graphs'].append(id) %}
        {%- else %}
            {%- do known.update({'graph_id': id} if kind == 'same' else {'format_version': amount}) %}
        {%- endif %}
    {%- endfor %}
    {%- do return(known) %}
{%- endmacro %}


{% macro job_seconds_sql(store, run, job_run_id, is_near, is_same_target) %}
    {%- set relations = store['relations'] %}
    union all
    select 'node', node_id, sum(total_node_runtime) from (
        select distinct upload_id, node_id, total_node_runtime
        from {{ relations['executions'] }}
        where {{ is_near }} and node_id is not null
            and status not in ('{{ dbt_artifacts.idle_statuses() | join("', '") }}')
            and upload_id in (
                select min(upload_id)
                from {{ relations['invocations'] }}
                where {{ is_near }} and {{ is_same_target }}
                    and job_run_id = {{ dbt_artifacts.name_literal(job_run_id, store) }}
                    and command_invocation_id <> {{ dbt_artifacts.name_literal(run['invocation_id'], store) }}
                group by command_invocation_id
            )
    ) as results
    group by node_id
{%- endmacro %}


{# The version hashes in some graphs. A graph's id starts with the day on which it was stored. #}
{% macro look_up_versions(store, graph_ids) %}
    {%- if not graph_ids %}{% do return({}) %}{% endif %}
    {%- set first, literals = graph_ids | min, [] %}
    {%- set first_day = [first[:4], first[4:6], first[6:8]] | join('-') %}
    {%- for id in graph_ids %}{% do literals.append(dbt_artifacts.name_literal(id, store)) %}{% endfor %}
    {%- set sql %}
        select distinct version_hash
        from {{ store['relations']['graph_members'] }}
        where graph_id in ({{ literals | join(', ') }})
            and recorded_at >= {{ dbt_artifacts.time_literal(first_day ~ 'T00:00:00') }}
    {% endset %}
    {%- set hashes = dbt_artifacts.read_log(store, ['graph_members'], sql) | map('first') | list %}
    {%- do return(dict(zip(hashes, hashes))) %}
{%- endmacro %}


{% macro read_log(store, tables, sql) %}
    {%- do dbt_artifacts.note_statement(store, 'select from', tables) %}
    {%- set rows = dbt_artifacts.fetch_rows(sql, store['dialect']) %}
    {%- do store['progress'].pop('statement') %}
    {%- do return(rows) %}
{%- endmacro %}


{% macro name_literal(name, store) %}
    {%- do return(dbt_artifacts.text_literal(dbt_artifacts.plain_text(name or ''), store['dialect'])) %}
{%- endmacro %}
