{# Copies the history in the marts of dbt_artifacts version 0. See docs/switching.md. #}
{% macro migrate_from_v0_to_v1(old_database=none, old_schema=none, new_database=none, new_schema=none) %}
    {%- do dbt_artifacts.place_log(new_database, new_schema) %}
    {%- do dbt_artifacts.import_v0_marts(old_database, old_schema) %}
    {%- if graph['dbt_artifacts_anchor'] %}{% do graph.pop('dbt_artifacts_anchor') %}{% endif %}
{%- endmacro %}


{% macro import_v0_marts(database, schema, must_exist=true) %}
    {%- set place = (database or target.database, schema or target.schema) %}
    {%- set tables = dbt_artifacts.find_old_tables(place[0], place[1], true) %}
    {%- if tables %}
        {%- do dbt_artifacts.import_history(tables, true) %}
        {%- do log(
            'dbt_artifacts: the old tables are unchanged. Rename any that stand where a mart is to be built.', info=true
        ) %}
    {%- elif must_exist %}
        {%- do dbt_artifacts.no_old_tables('0', [place]) %}
    {%- endif %}
{%- endmacro %}


{# Points this invocation at the log in another place. #}
{% macro place_log(database, schema) %}
    {%- do dbt_artifacts.check_log_format() %}
    {%- set anchor = dbt_artifacts.log_anchor() %}
    {%- set usual = {'database': anchor['database'], 'schema': anchor['schema']} %}
    {%- set given = {'database': database or usual['database'], 'schema': schema or usual['schema']} %}
    {%- if given | lower != usual | lower %}
        {%- do log(
            "dbt_artifacts: this target's marts read the log in " ~ usual.values() | select | join('.')
            ~ '. Give the package '
            ~ '`+database` and `+schema` for ' ~ given.values() | select | join('.')
            ~ ' to see this history.', info=true
        ) %}
        {#- A change to the node itself would be lost: dbt 1.12 gives a new copy at each look-up. #}
        {%- do graph.update({'dbt_artifacts_anchor': dict(anchor, **given)}) %}
    {%- endif %}
{%- endmacro %}
