{# dbt's arguments with the values of --vars withheld, except for the vars that are `listed`. #}
{% macro redact_arguments(args, listed) %}
    {%- set given = args['vars'] if args['vars'] is mapping else {} %}
    {%- set kept = {} %}
    {%- for name in given %}
        {%- do kept.update({name ~ '': given[name] if name in listed else dbt_artifacts.mask_text()}) %}
    {%- endfor %}

    {%- set redacted = {} %}
    {%- do redacted.update(args) %}
    {%- if 'vars' in args %}{% do redacted.update({'vars': kept}) %}{% endif %}
    {%- if '--vars' in (args['invocation_command'] or '') %}
        {%- do redacted.update({
            'invocation_command': dbt_artifacts.redact_command(args['invocation_command'], given, kept),
        }) %}
    {%- endif %}
    {%- do return(redacted) %}
{%- endmacro %}


{#
    dbt joins its command line without quotes, so the end of the --vars value is found by parsing it.
    What follows is kept only when the text before it proves to be the whole value.
#}
{% macro redact_command(command, given, kept) %}
    {%- set before, after = command.split('--vars', 1) %}
    {%- set pieces = after[1:].split(' -') %}
    {%- set rest = [] %}
    {%- for _ in pieces[1:20] %}
        {%- set candidate = pieces[:loop.index] | join(' -') %}
        {%- if '#' not in candidate and fromyaml(candidate) ~ '' == given ~ '' %}
            {%- do rest.extend(pieces[loop.index:]) %}
            {%- break %}
        {%- endif %}
    {%- endfor %}
    {%- set shown = tojson(dbt_artifacts.plain_value(kept, dbt_artifacts.no_masks())) %}
    {%- set rest = ([''] + rest) | join(' -') %}
    {%- do return(before ~ '--vars ' ~ shown ~ rest.split('--vars')[0]) %}
{%- endmacro %}
