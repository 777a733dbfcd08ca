{% macro import_executions(job) %}
    {%- set dialect, executions = job['dialect'], job['store']['relations']['executions'] %}
    {%- set copied = 'was_full_refresh:boolean compile_started_at:timestamp query_completed_at:timestamp'
        ~ ' total_node_runtime:float failures:integer' %}
    {%- set old_rows = dbt_artifacts.old_rows(job['executions'], dbt_artifacts.column_kinds(
        copied ~ ' node_id name:id materialization schema alias status thread_id message'
        ~ ' rows_affected:integer bytes_processed:integer adapter_response:json'
    ), dialect) %}

    {#
        An error quotes SQL, and with it any secret. The warehouse's query history must not learn them, so SQL cannot
        mask them.
    #}
    {%- if job['secrets'].values() | select | list %}
        {%- do dbt_artifacts.scratch_table(job, 'masked', 'select * from ' ~ executions ~ ' where 1 = 0') %}
        {%- set sql %}
            select row_number() over (
                order by command_invocation_id, node_id
            ) as row_index, command_invocation_id, node_id, message
            from {{ old_rows }} as old_rows
            where lower(status) like '%error' and message is not null
                and command_invocation_id in (
                    select command_invocation_id from {{ job['scratch']['runs'] }} where state = 'new'
                )
        {% endset %}
        {%- do dbt_artifacts.for_each_page(job, 'errors', sql, dbt_artifacts.mask_old_errors) %}
    {%- endif %}

    {%- set response = dbt_artifacts.from_text('response', 'json') %}
    {%- set detail = [] %}
    {%- for key, value in {
        'schema': 'old_rows.schema', 'alias': 'old_rows.alias',
        'query_id': 'coalesce(' ~ dbt_artifacts.field(response, 'query_id') ~ ', '
        ~ dbt_artifacts.field(response, 'job_id') ~ ')',
    }.items() %}
        {%- do detail.append(
            "'\"" ~ key ~ "\":' || coalesce(" ~ dialect['to_json'].format(value) ~ ", 'null') || ',' || "
        ) %}
    {%- endfor %}
    {%- set values = {
        'upload_id': 'runs.upload_id',
        'command_invocation_id': 'runs.command_invocation_id',
        'run_started_at': 'runs.run_started_at',
        'recorded_at': dbt_artifacts.time_literal(job['now']),
        'node_id': 'old_rows.node_id',
        'resource_type': 'old_rows.resource_type',
        'name': 'coalesce(old_rows.name, ' ~ ('members.name, ' if job['scratch']['members'] else '')
        ~ dbt.split_part('old_rows.node_id', "'.'", 3) ~ ')',
        'materialization': "coalesce(old_rows.materialization, nullif(old_rows.resource_type, 'model'))",
        'status': 'lower(old_rows.status)',
        'thread_id': "'Thread-' || old_rows.thread_id" if job['is_v0'] else 'old_rows.thread_id',
        'message': 'coalesce(masked.message, old_rows.message)' if job['scratch']['masked'] else 'old_rows.message',
        'detail': dbt_artifacts.from_text(
            "'{' || " ~ detail | join ~ "'\"adapter_response\":' || coalesce(response, 'null') || '}'", 'json'
        ),
    } %}
    {%- if job['scratch']['members'] %}{% do values.update({'version_hash': 'members.version_hash'}) %}{% endif %}
    {%- for name in dbt_artifacts.column_kinds(copied) %}{% do values.update({name: 'old_rows.' ~ name}) %}{% endfor %}
    {#- Adapters report -1 for a count that they do not have. #}
    {%- for name in ['rows_affected', 'bytes_processed', 'bytes_billed', 'slot_ms'] %}
        {%- set reported = dbt_artifacts.field(response, name, 'integer') %}
        {%- do values.update({
            name: 'nullif(' ~ (
                'coalesce(' ~ reported ~ ', old_rows.' ~ name ~ ')' if loop.index <= 2 else reported
            ) ~ ', -1)'
        }) %}
    {%- endfor %}

    {%- set sql %}
        insert into {{ executions }} ({{ values | join(', ') }})
        select {{ values.values() | join(',\n') }}
        from (
            select
                copies.*,
                case when adapter_response like '{' || '%' || '}' then adapter_response end as response,
                row_number() over (
                    partition by command_invocation_id, node_id order by query_completed_at
                ) as copy_number
            from {{ old_rows }} as copies
            where node_id is not null
        ) as old_rows
        inner join {{ job['scratch']['runs'] }} as runs on old_rows.command_invocation_id = runs.command_invocation_id
        {% if job['scratch']['members'] %}
        left join {{ job['scratch']['members'] }} as members
            on runs.described_by = members.command_invocation_id and old_rows.node_id = members.node_id
        {% endif %}
        {% if job['scratch']['masked'] %}
        left join (
            select command_invocation_id, node_id, min(message) as message from {{ job['scratch']['masked'] }}
                group by command_invocation_id, node_id
        ) as masked
            on old_rows.command_invocation_id = masked.command_invocation_id and old_rows.node_id = masked.node_id
        {% endif %}
        where runs.state = 'new' and old_rows.copy_number = 1
    {% endset %}
    {%- do dbt_artifacts.send_statement(sql) %}
{%- endmacro %}


{# `job['secrets']` has each invocation's secrets under its id, and those of the definitions under none. #}
{% macro mask_old_errors(job, page) %}
    {%- set rows = [] %}
    {%- for id, errors in page | groupby('command_invocation_id') %}
        {%- set masks = dbt_artifacts.build_masks(job['secrets'].get(id, []) + job['secrets'].get(none, [])) %}
        {%- for error in errors if masks['values'] | select('in', error['message']) | list %}
            {%- do rows.append({
                'command_invocation_id': id, 'node_id': error['node_id'],
                'message': dbt_artifacts.plain_text(error['message'], masks),
            }) %}
        {%- endfor %}
    {%- endfor %}
    {%- do dbt_artifacts.insert_scratch_rows(job, 'masked', 'executions', rows) %}
{%- endmacro %}
