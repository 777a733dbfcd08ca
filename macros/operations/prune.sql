{#
    Deletes old history, and the definitions that nothing needs any more. docs/pruning.md says why this order is safe
    beside uploads. Rows are deleted by keys read beforehand, so nothing that arrives meanwhile can match.
#}
{% macro prune_dbt_artifacts(older_than_days=none, delete=false) %}
    {%- if not modules.re.fullmatch('[0-9]{1,5}', older_than_days ~ '') or delete is not boolean %}
        {%- do exceptions.raise_compiler_error(
            'prune_dbt_artifacts takes a whole number of days, and true or false: '
            ~ "--args '{older_than_days: 90, delete: true}'. Nothing was deleted."
        ) %}
    {%- endif %}
    {%- do dbt_artifacts.require_log() %}
    {%- set dialect = dbt_artifacts.dialect() %}
    {%- set tables, undeletable = {}, [] %}
    {%- for name in dbt_artifacts.log_tables() %}
        {%- set wanted = dbt_artifacts.log_relation(name) %}
        {%- set relation = adapter.get_relation(wanted.database, wanted.schema, wanted.identifier) %}
        {%- if not relation %}
            {%- do log('dbt_artifacts: nothing to prune, because ' ~ wanted ~ ' does not exist.', info=true) %}
            {%- do return(none) %}
        {%- endif %}
        {%- do tables.update({name: wanted}) %}
        {%- if not dbt_artifacts.can_change_rows(wanted, dialect) %}{% do undeletable.append(name) %}{% endif %}
    {%- endfor %}
    {%- set is_deleting = delete and not undeletable %}

    {%- set now = dbt_artifacts.utc_now() %}
    {%- set cutoff = dbt_artifacts.utc_text(now, -(older_than_days | int)) %}
    {%- set is_old = 'run_started_at < ' ~ dbt_artifacts.time_literal(cutoff) %}
    {%- set unfinished %}
        select upload_id, count(*) as n from {{ tables['executions'] }} as executions
        where not exists (
            select 1 from {{ tables['invocations'] }} as invocations where invocations.upload_id = executions.upload_id
        )
        group by upload_id
        having max(recorded_at)
    {% endset %}
    {%- set a_day_ago = dbt_artifacts.time_literal(dbt_artifacts.utc_text(now, -1)) %}

    {%- set old = dbt_artifacts.rows_by_key(
        'select upload_id, count(*) as n from ' ~ tables['invocations'] ~ ' where ' ~ is_old ~ ' group by upload_id'
    ) %}
    {%- set executions = dbt_artifacts.rows_by_key(unfinished ~ ' < ' ~ a_day_ago) %}
    {%- for id, count in dbt_artifacts.rows_by_key(
        'select upload_id, count(*) as n from ' ~ tables['executions'] ~ ' where ' ~ is_old ~ ' group by upload_id'
    ).items() if id in old %}
        {%- do executions.update({id: count}) %}
    {%- endfor %}
    {%- set doomed = {'executions': executions, 'invocations': old} %}
    {%- for name, keys in doomed.items() if is_deleting %}
        {%- do dbt_artifacts.delete_by_key(tables[name], 'upload_id', keys, dialect) %}
    {%- endfor %}

    {#- A version may be stored again meanwhile, so its key includes its time. #}
    {%- set keys = {
        'graph_members': 'graph_id',
        'node_versions': 'version_hash || cast(recorded_at as ' ~ dialect['types']['text'] ~ ')',
    } %}
    {%- set kept = 'select distinct graph_id from ' ~ tables['invocations']
        ~ ('' if is_deleting else ' where not (' ~ is_old ~ ')') %}
    {%- set unused = {} %}
    {%- for name, column, needed in [
        ['graph_members', 'graph_id', kept],
        [
            'node_versions',
            'version_hash',
            'select distinct version_hash from ' ~ tables['graph_members'] ~ ' where graph_id in (' ~ kept ~ ')'
        ],
    ] %}
        {%- do unused.update({
            name: 'select row_key, count(*) as n from (select ' ~ column ~ ', ' ~ keys[name] ~ ' as row_key from '
            ~ tables[name] ~ ') as stored'
                ~ ' left join (' ~ needed ~ ') as needed on stored.' ~ column ~ ' = needed.' ~ column
                ~ ' where needed.' ~ column ~ ' is null group by row_key'
        }) %}
        {%- do doomed.update({name: dbt_artifacts.rows_by_key(unused[name])}) %}
    {%- endfor %}
    {%- set in_flight = dbt_artifacts.rows_by_key(unfinished ~ ' >= ' ~ a_day_ago) %}
    {%- for name in unused %}
        {#- An upload that ended just before the check may have taken some back into use. #}
        {%- set still = {} if in_flight else dbt_artifacts.rows_by_key(unused[name]) if is_deleting else doomed[name] %}
        {%- for key in doomed[name] | list if key not in still %}{% do doomed[name].pop(key) %}{% endfor %}
        {%- if is_deleting %}
            {%- do dbt_artifacts.delete_by_key(tables[name], keys[name], doomed[name], dialect) %}
        {%- endif %}
    {%- endfor %}

    {%- set lines = ['dbt_artifacts: pruning runs that started before ' ~ cutoff[:19] ~ ' UTC'] %}
    {%- for name, rows in doomed.items() %}
        {%- do lines.append(
            '  {} {:,} rows from {}'.format(
                'deleted' if is_deleting else 'would delete', rows.values() | sum | int, tables[name]
            )
        ) %}
    {%- endfor %}
    {%- if in_flight %}
        {%- do lines.append(
            'Definitions stay until a later prune: an upload is under way, or was cut short less than a day ago.'
        ) %}
    {%- endif %}
    {%- if not delete %}{% do lines.append('Nothing was deleted. Add `delete: true` to --args to delete.') %}{% endif %}
    {%- do log(lines | join('\n'), info=true) %}
    {%- if delete and undeletable %}
        {%- do exceptions.raise_compiler_error(
            'dbt_artifacts deleted nothing: the format of ' ~ tables[undeletable[0]]
            ~ ' has no `delete`. Pruning needs Delta, Iceberg or Hudi.'
        ) %}
    {%- endif %}
{%- endmacro %}


{% macro rows_by_key(sql) %}{% do return(dict(run_query(sql).rows | map('list'))) %}{% endmacro %}


{# Lists of literals, because open-source Delta takes no subquery in a `delete`. #}
{% macro delete_by_key(relation, expression, keys, dialect) %}
    {%- for chunk in keys | select | batch(10000) %}
        {%- set quote = dialect['literal_prefix'] ~ "'" %}
        {%- set literals = dbt_artifacts.escape_text(chunk | join('\t'), dialect) | replace('\t', "', " ~ quote) %}
        {%- do dbt_artifacts.send_statement(
            'delete from ' ~ relation ~ ' where (' ~ expression ~ ') in (' ~ quote ~ literals ~ "')", dialect
        ) %}
    {%- endfor %}
{%- endmacro %}
