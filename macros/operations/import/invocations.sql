{# One row for each invocation that any old table names. #}
{% macro old_runs_sql(work) %}
    {% set dialect = work['dialect'] %}
    {% set columns = dbt_artifacts.column_kinds(
        'run_started_at:timestamp compile_started_at:timestamp query_completed_at:timestamp elapsed_time:float
        total_node_runtime:float full_refresh_flag:boolean node_id status dbt_command artifact_run_id dbt_cloud_run_id'
    ) %}
    with named as (
        select
            command_invocation_id,
            {% if work['is_v0'] %}
            {# Version 0 has the time that each file was written, which for results is the end of the run. #}
            {% set began = 'cast(' ~ dbt.dateadd(
                'microsecond', 'cast(-1000000 * coalesce(elapsed_time, total_node_runtime, 0) as '
                ~ dialect['types']['integer'] ~ ')', 'run_started_at'
            ) ~ ' as ' ~ dialect['types']['timestamp'] ~ ')' %}
            coalesce(
                min(case when elapsed_time is not null then {{ began }} end), min(compile_started_at), min({{ began }})
            ) as run_started_at,
            max(case when table_role <> 'definitions' then run_started_at end) as run_completed_at,
            coalesce(max(artifact_run_id), max(dbt_cloud_run_id), command_invocation_id) as job_key,
            max(case when dbt_command in ('compile', 'generate') then 1 else 0 end) as is_idle,
            max(case when full_refresh_flag then 1 else 0 end) as has_full_refresh,
            {% else %}
            min(run_started_at) as run_started_at,
            max(query_completed_at) as run_completed_at,
            command_invocation_id as job_key,
            0 as is_idle,
            0 as has_full_refresh,
            {% endif %}
            max(dbt_cloud_run_id) as cloud_run_id,
            max(case when table_role = 'definitions' then command_invocation_id end) as own_manifest,
            count(distinct case when table_role = 'executions' then node_id end) as result_count,
            count(
                distinct case when lower(status) in ('{{ dbt_artifacts.failed_statuses() | join("', '") }}')
                    then node_id end
            ) as failed_count,
            count(case when lower(status) = 'warn' then 1 end) as warned_count
        from {{ dbt_artifacts.old_rows(work['tables'], columns, dialect) }} as old_rows
        where command_invocation_id is not null
        group by command_invocation_id
    )
    select
        named.*,
        '{{ work['stamp'] }}' || {{ dialect['md5'].format('named.command_invocation_id') }} as upload_id,
        {# Version 0 kept only the first manifest of a dbt Cloud run. #}
        coalesce(own_manifest, min(own_manifest) over (partition by job_key)) as described_by,
        case when recorded.id is not null then 'recorded' when is_idle = 1 then 'idle' else 'new' end as state
    from named
    left join (
        select distinct command_invocation_id as id from {{ work['store']['relations']['invocations'] }}
    ) as recorded
        on named.command_invocation_id = recorded.id
{% endmacro %}


{# Maps the invocations into the scratch table `prepared`. Times stay in SQL, out of reach of the connection's zone. #}
{% macro prepare_old_invocations(work) %}
    {%- set columns = dbt_artifacts.column_kinds(
        'dbt_version project_name dbt_command full_refresh_flag:boolean target_profile_name target_name target_schema
        target_threads:integer dbt_cloud_project_id dbt_cloud_job_id dbt_cloud_run_reason_category dbt_cloud_run_reason
        env_vars:json dbt_vars:json invocation_args:json dbt_custom_envs:json selected_models:json'
    ) %}
    {%- for table in work['invocations'] if work['is_v0'] %}
        {%- for name in table['columns'] if modules.re.match('(?a)env_\\w+$', name) %}
            {%- do columns.update({name: 'json'}) %}
        {%- endfor %}
    {%- endfor %}
    {%- set sql %}
        select
            row_number() over (order by runs.upload_id) as row_index,
            {% if work['invocations'] %}{% for name in columns %}old_rows.{{ name }}, {% endfor %}{% endif %}
            runs.command_invocation_id, has_full_refresh, cloud_run_id, result_count, failed_count, warned_count
        from {{ work['scratch']['runs'] }} as runs
        {% if work['invocations'] %}
        left join (
            select copies.*, row_number() over (partition by command_invocation_id order by dbt_command) as copy_number
            from {{ dbt_artifacts.old_rows(work['invocations'], columns, work['dialect']) }} as copies
        ) as old_rows on runs.command_invocation_id = old_rows.command_invocation_id and old_rows.copy_number = 1
        {% endif %}
        where runs.state = 'new'
    {% endset %}
    {%- do dbt_artifacts.scratch_table(
        work, 'prepared', 'select * from ' ~ work['store']['relations']['invocations'] ~ ' where 1 = 0'
    ) %}
    {%- do dbt_artifacts.for_each_page(work, 'invocations', sql, dbt_artifacts.map_old_invocations) %}
{%- endmacro %}


{% macro map_old_invocations(work, page) %}
    {%- set rows = [] %}
    {%- for old in page %}
        {%- set values = {} %}
        {%- for name in ['invocation_args', 'env_vars', 'dbt_vars', 'dbt_custom_envs'] if old[name] %}
            {%- set value = dbt_artifacts.old_value(old[name]) %}
            {%- if value is mapping %}{% do values.update({name: value}) %}{% endif %}
        {%- endfor %}
        {%- set environment = {'DBT_CLOUD_RUN_ID': old['cloud_run_id']} %}
        {%- for name, value in old.items() if value %}
            {%- if name[:10] == 'dbt_cloud_' %}
                {%- do environment.update({name | upper: value}) %}
            {%- elif work['is_v0'] and name[:4] == 'env_' and value != 'null' %}
                {%- do values.setdefault('dbt_custom_envs', {}).update({
                    name[4:] | upper: fromjson(value) if value[0] == '"' else value
                }) %}
            {%- endif %}
        {%- endfor %}

        {%- set args = values['invocation_args'] or {} %}
        {#- They were YAML text before dbt 1.5. #}
        {%- for name in ['vars', 'args'] if args[name] is string %}
            {%- set parsed = fromyaml(args[name]) %}
            {%- do args.update({name: parsed if parsed is mapping else {}}) %}
        {%- endfor %}
        {%- set run = {
            'invocation_id': old['command_invocation_id'],
            'dbt_version': old['dbt_version'],
            'adapter_type': target.type,
            'project_name': old['project_name'] or project_name,
            'target': {
                'name': old['target_name'] or target.name, 'profile_name': old['target_profile_name'],
                'schema': old['target_schema'], 'threads': old.get('target_threads') | int(none),
            },
            'args': args or {'select': dbt_artifacts.old_value(old['selected_models'])},
            'environment': environment,
            'custom_envs': values['dbt_custom_envs'] or {},
            'env_vars': values['env_vars'] or none,
            'dbt_vars': values['dbt_vars'] or none,
            'recorded_by': 'migrate_from_v0_to_v1' if work['is_v0'] else 'import_from_v2',
        } %}

        {%- set settings = dict(work['settings'], dbt_vars=run['dbt_vars'] or []) %}
        {%- set secrets = dbt_artifacts.run_secrets(run, settings) %}
        {%- if secrets %}{% do work['secrets'].update({run['invocation_id']: secrets}) %}{% endif %}
        {%- set row = dbt_artifacts.invocation_row(
            run, dbt_artifacts.job_context(run), [], [], settings, dbt_artifacts.old_masks(work, secrets)
        ) %}
        {%- do row.update({
            'command_invocation_id': run['invocation_id'],
            'dbt_command': old['dbt_command'] or none,
            'outcome': 'error' if old['failed_count'] else 'warn' if old['warned_count']
                else 'success' if old['result_count'] or old['dbt_command'] else none,
        }) %}
        {%- do row['detail'].update({
            'full_refresh_flag': true if old['full_refresh_flag'] or old['has_full_refresh'] else false,
            'invocation_args': row['detail']['invocation_args'] if args else none,
            'result_count': old['result_count'] | int,
            'failed_count': old['failed_count'] | int,
            'critical_path_seconds': none,
        }) %}
        {%- do rows.append(row) %}
    {%- endfor %}
    {%- do dbt_artifacts.insert_scratch_rows(work, 'prepared', 'invocations', rows) %}
{%- endmacro %}


{# `graph_hash` stays null, so that the hook never takes an imported graph for its own. #}
{% macro import_invocations(work) %}
    {%- set values = {
        'upload_id': 'runs.upload_id', 'run_started_at': 'runs.run_started_at',
        'run_completed_at': 'runs.run_completed_at',
        'recorded_at': dbt_artifacts.time_literal(work['now']),
        'graph_id': 'graphs.graph_id' if work['scratch']['graphs'] else none,
    } %}
    {%- set columns = work['store']['tables']['invocations']['columns'] %}
    {%- set sql %}
        insert into {{ work['store']['relations']['invocations'] }} ({{ columns | join(', ') }})
        select {% for name in columns %}{{ values[name] or 'prepared.' ~ name }}{{ ', ' if not loop.last }}{% endfor %}
        from {{ work['scratch']['prepared'] }} as prepared
        inner join {{ work['scratch']['runs'] }} as runs on prepared.command_invocation_id = runs.command_invocation_id
        {% if work['scratch']['graphs'] %}
            left join {{ work['scratch']['graphs'] }} as graphs on runs.described_by = graphs.command_invocation_id
        {% endif %}
    {% endset %}
    {%- do dbt_artifacts.send_statement(sql) %}
{%- endmacro %}
