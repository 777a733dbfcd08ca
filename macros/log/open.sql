{# Creates the log tables that are missing, and returns what reading and writing them needs. #}
{% macro open_log() %}
    {%- set obstacle = dbt_artifacts.why_no_log() %}
    {%- if obstacle %}
        {%- do exceptions.raise_compiler_error('dbt_artifacts cannot keep history here, because ' ~ obstacle) %}
    {%- endif %}

    {%- set dialect = dbt_artifacts.dialect() %}
    {%- set tables = dbt_artifacts.log_tables() %}
    {%- set relations = {} %}
    {%- set missing = [] %}
    {%- for name in tables %}
        {%- set relation = dbt_artifacts.log_relation(name) %}
        {%- do relations.update({name: relation}) %}
        {%- if not adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
            {%- do missing.append(name) %}
        {%- endif %}
    {%- endfor %}

    {%- set store = {'dialect': dialect, 'tables': tables, 'relations': relations, 'created': missing} %}
    {%- if missing %}{% do dbt_artifacts.create_log_tables(store, missing) %}{% endif %}
    {#- An operation may go on to write with run_query, which commits nothing while a transaction is open. #}
    {%- if flags.WHICH == 'run-operation' %}{% do dbt_artifacts.send_statement('select 1', dialect) %}{% endif %}
    {%- do return(store) %}
{%- endmacro %}


{% macro create_log_tables(store, names) %}
    {%- set dialect = store['dialect'] %}
    {%- set definitions = [] %}
    {%- for name in names %}
        {%- set table = store['tables'][name] %}
        {%- set columns = [] %}
        {%- for column, kind in table['columns'].items() %}
            {%- do columns.append(column ~ ' ' ~ dbt_artifacts.sql_type(kind, dialect)) %}
        {%- endfor %}
        {%- do definitions.append(dict(
            table,
            relation=store['relations'][name],
            column_list=columns | join(', '),
            file_format=dbt_artifacts.log_anchor()['config']['file_format'],
            grants=dbt_artifacts.log_grant_statements(store, name)
        )) %}
    {%- endfor %}

    {%- do dialect['create_tables'](definitions) %}
{%- endmacro %}


{# Opens the log and brings its grants up to date, which is too much work for every hook. #}
{% macro prepare_log() %}
    {%- set store = dbt_artifacts.open_log() %}
    {%- for name in store['tables'] if name not in store['created'] %}
        {%- for grant in dbt_artifacts.log_grant_statements(store, name) %}{% do run_query(grant) %}{% endfor %}
    {%- endfor %}
    {%- do return(store) %}
{%- endmacro %}
