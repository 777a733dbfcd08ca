{# Records this invocation, or says why there is no place for it. `progress` tells how far that got, should it raise. #}
{% macro record_results(results, settings, progress) %}
    {%- do progress.update({'step': 'finding the log'}) %}
    {%- set obstacle = dbt_artifacts.why_no_log() %}
    {%- if not obstacle %}
        {%- do progress.update({'step': "reading dbt's results"}) %}
        {%- set run = dbt_artifacts.capture_run(results, settings) %}
        {%- do progress.update({'step': "reading the project's nodes"}) %}
        {%- set project = dbt_artifacts.capture_project(graph, dbt_artifacts.run_secrets(run, settings), settings) %}

        {%- do progress.update({'step': 'opening the log'}) %}
        {%- set store = dbt_artifacts.open_log(progress) %}
        {%- if store['created'] %}{% do dbt_artifacts.say_what_was_created(store) %}{% endif %}
        {%- set obstacle = dbt_artifacts.record_run(store, run, project, settings) %}
    {%- endif %}

    {%- if obstacle %}
        {%- do log('dbt_artifacts: this run was not recorded, because ' ~ obstacle, info=true) %}
    {%- endif %}
    {%- do return(true) %}
{%- endmacro %}


{# The project's later hooks need a connection that is in no failed transaction. #}
{% macro leave_transaction() %}
    {%- if dbt_artifacts.dialect()['has_transactions'] %}{% do run_query('rollback') %}{% endif %}
{%- endmacro %}


{# The step that failed and the likely fix, as the end of a sentence. #}
{% macro explain_failure(progress) %}
    {%- set statement = progress['statement'] %}
    {%- if not statement %}
        {%- do return(
            'the hook met an error while ' ~ (progress['step'] or "reading the project's vars") ~ '. That is a '
            ~ 'fault in the package: set the var dbt_artifacts_fail_on_error to see it, and please report it.'
        ) %}
    {%- endif %}

    {%- set action, tables = statement['action'], statement['tables'] %}
    {%- set place = dbt_artifacts.log_relation(tables[0]) %}
    {%- set step = 'the hook met an error when it tried to ' ~ action ~ ' '
        ~ (place if tables | length == 1 else 'the tables dbt_artifacts_log__* in ' ~ place.without_identifier()) %}
    {%- set limit = dbt_artifacts.dialect()['lock_wait_seconds'] %}
    {%- if limit and modules.datetime.datetime.now().timestamp() - statement['sent_at'] >= limit %}
        {%- do return(
            step ~ '. It gave up after ' ~ limit ~ ' seconds, most likely because another connection holds a lock '
            ~ "there. End that connection's transaction."
        ) %}
    {%- endif %}

    {%- set too_new = dbt_artifacts.why_too_new(dbt_artifacts.attempt(dbt_artifacts.stored_format_version)) %}
    {%- do dbt_artifacts.attempt(dbt_artifacts.leave_transaction) %}
    {%- set fix = 'Check that this role has the privileges select and insert, and the use of the schema'
        if action != 'create' else
        'Let this role create tables there, or run `dbt run-operation create_dbt_artifacts_tables` as one that may' %}
    {%- do return(too_new or step ~ '. ' ~ fix ~ ". The warehouse's message is in dbt.log.") %}
{%- endmacro %}
