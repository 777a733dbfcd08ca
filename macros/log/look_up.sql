{# Definitions count as stored only once a complete invocation names them, and not if their table had been dropped. #}

{# One query: the stored graph with this hash, and the seconds that the job run's other invocations spent on each node. #}
{% macro look_up_run(store, run, project, job) %}
    {% set dialect = store['dialect'] %}
    {% set invocations = store['relations']['invocations'] %}
    {% set sql %}
        select 'graph' as kind, max(graph_id) as id, cast(null as {{ dialect['types']['float'] }}) as seconds
        from {{ invocations }}
        where graph_hash = '{{ project['hash'] }}'
        {%- if job['orchestrator'] %}
        union all
        select 'node', node_id, sum(total_node_runtime)
        from {{ store['relations']['executions'] }}
        where run_started_at between {{ dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], -7)) }}
                and {{ dbt_artifacts.time_literal(dbt_artifacts.utc_text(run['started_at'], 7)) }}
            and node_id is not null
            and status not in ('{{ dbt_artifacts.idle_statuses() | join("', '") }}')
            and upload_id in (
                select min(upload_id)
                from {{ invocations }}
                where job_run_id = {{ dbt_artifacts.text_literal(dbt_artifacts.plain_text(job['job_run_id'], project['masks'])) }}
                    and command_invocation_id <> {{ dbt_artifacts.text_literal(run['invocation_id']) }}
                    and {{ dbt_artifacts.same_project_and_target(run, project['masks']) }}
                group by command_invocation_id
            )
        group by node_id
        {%- endif %}
    {% endset %}

    {% set known = {'graph_id': none, 'job_seconds': {}} %}
    {% for row in run_query(sql).rows %}
        {% if row[0] == 'node' %}
            {% do known['job_seconds'].update({row[1]: (row[2] or 0) | float}) %}
        {% elif not store['created'] %}
            {% do known.update({'graph_id': row[1]}) %}
        {% endif %}
    {% endfor %}
    {% do return(known) %}
{% endmacro %}


{# The version hashes of the target's latest graphs. Older ones are stored again, so this does not grow with history. #}
{% macro look_up_versions(store, run, project) %}
    {% set stored = {} %}
    {% if store['created'] %}{% do return(stored) %}{% endif %}
    {% set sql %}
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
    {% for row in run_query(sql).rows %}{% do stored.update({row[0]: true}) %}{% endfor %}
    {% do return(stored) %}
{% endmacro %}


{% macro same_project_and_target(run, masks) -%}
    coalesce(project_name, '') = {{ dbt_artifacts.text_literal(dbt_artifacts.plain_text(run['project_name'] or '', masks)) }}
    and coalesce(target_name, '') = {{ dbt_artifacts.text_literal(dbt_artifacts.plain_text(run['target']['name'] or '', masks)) }}
{%- endmacro %}
