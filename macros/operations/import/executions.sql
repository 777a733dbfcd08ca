{% macro import_executions(work) %}
    {%- set dialect, executions = work['dialect'], work['store']['relations']['executions'] %}
    {%- set members = work['scratch']['members'] %}
    {%- set copied = 'was_full_refresh:boolean compile_started_at:timestamp query_completed_at:timestamp'
        ~ ' total_node_runtime:float failures:integer' %}
    {%- set old_rows = dbt_artifacts.old_rows(work['executions'], dbt_artifacts.column_kinds(
        copied ~ ' node_id name materialization schema alias status thread_id message'
        ~ ' rows_affected:integer bytes_processed:integer adapter_response:json'
    ), dialect) %}

    {%- do dbt_artifacts.mask_old_errors(work, old_rows) %}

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
        'recorded_at': dbt_artifacts.time_literal(work['now']),
        'node_id': 'coalesce(renamed.node_id, old_rows.node_id)' if members else 'old_rows.node_id',
        'resource_type': 'old_rows.resource_type',
        'name': 'coalesce(' ~ ('renamed.name, old_rows.name, members.name, ' if members else 'old_rows.name, ')
            ~ dbt.split_part('old_rows.node_id', "'.'", 3) ~ ')',
        'materialization': "coalesce(old_rows.materialization, nullif(old_rows.resource_type, 'model'))",
        'status': 'lower(old_rows.status)',
        'thread_id': "'Thread-' || old_rows.thread_id" if work['is_v0'] else 'old_rows.thread_id',
        'message': 'coalesce(masked.message, old_rows.message)',
        'detail': dbt_artifacts.from_text(
            "'{' || " ~ detail | join ~ "'\"adapter_response\":' || coalesce(response, 'null') || '}'", 'json'
        ),
    } %}
    {%- if members %}{% do values.update({'version_hash': 'members.version_hash'}) %}{% endif %}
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
                case
                    when adapter_response like '{' || '%' || '}'
                        then {{ dialect['without_sql'].format('adapter_response') }}
                end as response,
                row_number() over (
                    partition by command_invocation_id, node_id order by query_completed_at
                ) as copy_number
            from {{ old_rows }} as copies
            where node_id is not null
        ) as old_rows
        inner join {{ work['scratch']['runs'] }} as runs on old_rows.command_invocation_id = runs.command_invocation_id
        {% if members %}
        left join {{ members }} as members
            on runs.described_by = members.command_invocation_id and old_rows.node_id = members.node_id
        {# A test whose name held a secret. #}
        left join (
            select version_hash, min(node_id) as node_id, min({{ dbt_artifacts.field('properties', 'name') }}) as name
            from {{ work['store']['relations']['node_versions'] }}
            where node_id like '%*****%'
            group by version_hash
        ) as renamed on members.version_hash = renamed.version_hash
        {% endif %}
        left join (
            select command_invocation_id, node_id, min(message) as message
            from {{ work['scratch']['masked'] }}
            group by command_invocation_id, node_id
        ) as masked
            on old_rows.command_invocation_id = masked.command_invocation_id
                and {{ dialect['md5'].format('old_rows.node_id') }} = masked.node_id
        where runs.state = 'new' and old_rows.copy_number = 1
    {% endset %}
    {%- do dbt_artifacts.send_statement(sql) %}
{%- endmacro %}


{#
    Fills the scratch table `masked` with the messages that change. An error quotes SQL, and with it any secret. The
    warehouse's query history must not learn them, so SQL cannot mask them, and a node goes by the hash of its id.
#}
{% macro mask_old_errors(work, old_rows) %}
    {%- set relations, members = work['store']['relations'], work['scratch']['members'] %}
    {%- do dbt_artifacts.scratch_table(work, 'masked', 'select * from ' ~ relations['executions'] ~ ' where 1 = 0') %}
    {%- set sql %}
        select
            row_number() over (order by old_rows.command_invocation_id, old_rows.node_id) as row_index,
            old_rows.command_invocation_id, old_rows.node_id, old_rows.message
            {{ ', versions.node_id as stored_id, versions.all_results' if members }}
        from {{ old_rows }} as old_rows
        inner join {{ work['scratch']['runs'] }} as runs on old_rows.command_invocation_id = runs.command_invocation_id
        {% if members %}
        left join {{ members }} as members
            on runs.described_by = members.command_invocation_id and old_rows.node_id = members.node_id
        left join (
            select version_hash, min(node_id) as node_id, min(all_results) as all_results
            from {{ relations['node_versions'] }}
            group by version_hash
        ) as versions on members.version_hash = versions.version_hash
        {% endif %}
        where runs.state = 'new' and old_rows.node_id is not null and old_rows.message is not null
            and lower(old_rows.status) like '%error'
    {% endset %}
    {%- do dbt_artifacts.for_each_page(work, 'errors', sql, dbt_artifacts.mask_page_of_errors) %}
{%- endmacro %}


{# `work['secrets']` has each invocation's secrets under its id, and those of the definitions under none. #}
{% macro mask_page_of_errors(work, page) %}
    {%- set rows = [] %}
    {%- for error in page %}
        {%- set id, node_id = error['command_invocation_id'], error['node_id'] %}
        {%- set message = dbt_artifacts.mask_execution(
            {'node_id': error['stored_id'] or node_id, 'status': 'error', 'message': error['message']},
            node_id,
            fromjson(error['all_results'] or 'null') or graph['nodes'].get(node_id) or {},
            '',
            dbt_artifacts.old_masks(work, work['secrets'].get(id, []) + work['secrets'].get(none, []))
        )['message'] %}
        {%- if message != error['message'] %}
            {%- do rows.append({'command_invocation_id': id, 'node_id': local_md5(node_id), 'message': message}) %}
        {%- endif %}
    {%- endfor %}
    {%- do dbt_artifacts.insert_scratch_rows(work, 'masked', 'executions', rows) %}
{%- endmacro %}
