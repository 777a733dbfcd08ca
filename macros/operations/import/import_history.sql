{#
    Copies into the log the invocations of old tables that it lacks.

    What grows with runs times nodes moves in SQL. Invocations, distinct definitions and error messages pass through
    the hook's mappings, a page at a time, since they may hold secrets. Like an upload, an import has ids of its own,
    announces itself with an execution row, and shows nothing until its last statement inserts the invocations.
#}
{% macro import_history(tables, is_v0) %}
    {%- do dbt_artifacts.check_log_format() %}
    {%- set store = dbt_artifacts.open_log() %}
    {%- set now = dbt_artifacts.utc_now() %}
    {%- set settings = dbt_artifacts.capture_settings_for_history() %}
    {%- set work = {
        'store': store, 'dialect': store['dialect'], 'is_v0': is_v0,
        'tables': tables, 'now': now, 'stamp': modules.re.sub('\\D', '', now),
        'settings': settings, 'secrets': {}, 'masks': {}, 'scratch': {},
    } %}
    {%- for role in ['invocations', 'definitions', 'executions'] %}
        {%- do work.update({role: tables | selectattr('role', 'eq', role) | list}) %}
    {%- endfor %}
    {%- set relations = store['relations'] %}

    {#
        This table names the scratch tables, for the next import to drop. One that is still running then fails, and
        shows nothing.
    #}
    {%- set note = dbt_artifacts.log_relation('scratch') %}
    {%- if adapter.get_relation(note.database, note.schema, note.identifier) %}
        {%- for row in run_query('select stamp from ' ~ note).rows %}
            {%- do dbt_artifacts.drop_scratch_tables(row[0] | int) %}
        {%- endfor %}
    {%- endif %}
    {%- do dbt_artifacts.send_statement('drop table if exists ' ~ note) %}
    {%- do dbt_artifacts.send_statement(
        work['dialect']['create_scratch'].format(note) ~ " select '" ~ work['stamp'] ~ "' as stamp"
    ) %}

    {%- set runs = dbt_artifacts.scratch_table(work, 'runs', dbt_artifacts.old_runs_sql(work)) %}
    {%- set states = dict(
        run_query('select state, count(*) as n from ' ~ runs ~ ' group by state').rows | map('list')
    ) %}
    {%- if states['new'] %}
        {%- do dbt_artifacts.send_statement(
            'insert into ' ~ relations['executions']
            ~ ' (upload_id, command_invocation_id, run_started_at, recorded_at)'
            ~ ' select upload_id, command_invocation_id, run_started_at, ' ~ dbt_artifacts.time_literal(now) ~ ' from '
            ~ runs
            ~ " where state = 'new' and (result_count = 0 or upload_id in (select min(upload_id) from " ~ runs
            ~ " where state = 'new'))"
        ) %}
        {%- do dbt_artifacts.prepare_old_invocations(work) %}
        {%- if work['definitions'] %}{% do dbt_artifacts.import_definitions(work) %}{% endif %}
        {%- if work['executions'] %}{% do dbt_artifacts.import_executions(work) %}{% endif %}
        {%- do dbt_artifacts.import_invocations(work) %}
    {%- endif %}
    {%- do dbt_artifacts.drop_scratch_tables(work['stamp']) %}
    {%- do dbt_artifacts.send_statement('drop table if exists ' ~ note) %}
    {%- do adapter.cache_dropped(note) %}

    {%- set counts = {} %}
    {%- for table in tables %}{% do counts.update({'read from ' ~ table['relation']: table['relation']}) %}{% endfor %}
    {%- for name, relation in relations.items() %}
        {%- do counts.update({
            'written to ' ~ relation: relation ~ ' where recorded_at = ' ~ dbt_artifacts.time_literal(now)
                ~ (' and node_id is not null' if name == 'executions' else '')
        }) %}
    {%- endfor %}
    {%- for label, rows in counts.items() %}
        {%- do log(
            'dbt_artifacts: {:,} rows {}'.format(
                run_query('select count(*) as n from ' ~ rows).rows[0][0] | int, label
            ),
            info=true
        ) %}
    {%- endfor %}
    {%- do log(
        'dbt_artifacts: {:,} invocations imported, {:,} already recorded'.format(
            states.get('new', 0) | int, states.get('recorded', 0) | int
        )
        ~ (', ' ~ states['idle'] ~ ' of `compile` or `docs generate` left out.' if states['idle'] else '.'), info=true
    ) %}
{%- endmacro %}


{# Stores a query's rows beside the log, and notes the table in `work`. #}
{% macro scratch_table(work, name, sql) %}
    {%- set relation = dbt_artifacts.log_relation('scratch_' ~ work['stamp'] ~ '_' ~ name) %}
    {%- do dbt_artifacts.send_statement(work['dialect']['create_scratch'].format(relation) ~ ' ' ~ sql) %}
    {%- do work['scratch'].update({name: relation}) %}
    {%- do return(relation) %}
{%- endmacro %}


{% macro drop_scratch_tables(stamp) %}
    {%- for name in ['invocations', 'definitions', 'errors', 'runs', 'prepared', 'members', 'graphs', 'masked'] %}
        {%- set relation = dbt_artifacts.log_relation('scratch_' ~ stamp ~ '_' ~ name) %}
        {%- do dbt_artifacts.send_statement('drop table if exists ' ~ relation) %}
    {%- endfor %}
{%- endmacro %}


{# Hands `handle` the work and each page of a query's rows, as dicts. The query numbers them in `row_index`. #}
{% macro for_each_page(work, name, sql, handle) %}
    {%- set relation = dbt_artifacts.scratch_table(work, name, sql) %}
    {%- set total = (run_query('select coalesce(max(row_index), 0) as n from ' ~ relation).rows[0][0]) | int %}
    {%- for page in range((total + 999) // 1000) %}
        {%- set table = run_query(
            'select * from ' ~ relation ~ ' where row_index between ' ~ (page * 1000 + 1) ~ ' and '
            ~ (page * 1000 + 1000)
        ) %}
        {%- set names = table.column_names | map('lower') | list %}
        {%- set rows = [] %}
        {%- for row in table.rows %}{% do rows.append(dict(zip(names, row))) %}{% endfor %}
        {%- do handle(work, rows) %}
        {%- if page % 10 == 9 %}
            {%- do log('dbt_artifacts: {}: {:,} of {:,}'.format(name, page * 1000 + rows | length, total), info=true) %}
        {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# Appends rows that are already masked to a scratch table with the columns of one of the log's. #}
{% macro insert_scratch_rows(work, name, like, rows) %}
    {%- do dbt_artifacts.insert_rows(dict(work['store'], relations={like: work['scratch'][name]}), like, rows) %}
{%- endmacro %}


{# The masks for today's secrets and some of the past. Most invocations have the same ones. #}
{% macro old_masks(work, secrets) %}
    {%- set settings, key = work['settings'], secrets ~ '' %}
    {%- if work['masks']['key'] != key %}
        {%- do work['masks'].update({
            'key': key,
            'last': dbt_artifacts.build_masks(settings['secrets'] + secrets, settings['rules'], settings['identities']),
        }) %}
    {%- endif %}
    {%- do return(work['masks']['last']) %}
{%- endmacro %}
