{% macro utc_now() %}
    {%- do return(modules.datetime.datetime.now(modules.pytz.utc).strftime('%Y-%m-%dT%H:%M:%S.%f')) %}
{%- endmacro %}


{# A datetime or ISO text as UTC text with no zone, `days` later. A time with no zone is taken as UTC. #}
{% macro utc_text(value, days=0) %}
    {%- set in_utc = modules.re.match('(2[0-9-]{9})[T ]([0-9:]{8}\\.[0-9]{6})(?:Z|\\+00:00)?$', value ~ '') %}
    {%- do return(in_utc.groups() | join('T') if in_utc and not days else dbt_artifacts.shifted_time(value, days)) %}
{%- endmacro %}


{% macro shifted_time(value, days) %}
    {%- set parts = modules.re.match(
        '(\\d{4})-(\\d\\d)-(\\d\\d)(?:[T ](\\d\\d):(\\d\\d):(\\d\\d)(?:\\.(\\d+))?)? ?(?:([+-])(\\d\\d):?(\\d\\d)?)?',
        value ~ ''
    ) %}
    {#- dbt reports year 1 for a source with no rows. #}
    {%- if not parts or parts.group(1) == '0001' %}{% do return(none) %}{% endif %}

    {%- set year, month, day, hour, minute, second, fraction, sign, zone_hours, zone_minutes = parts.groups() %}
    {%- set offset = ((zone_hours or 0) | int * 60 + (zone_minutes or 0) | int) * (-1 if sign == '-' else 1) %}
    {%- set moment = modules.datetime.datetime(
        year | int, month | int, day | int, (hour or 0) | int, (minute or 0) | int, (second or 0) | int,
        ((fraction or '') ~ '000000')[:6] | int
    ) %}
    {#- Shifting a far-future placeholder could pass the last year that there is. #}
    {%- set shift = modules.datetime.timedelta(days=days, minutes=-offset) %}
    {%- do return((moment if year == '9999' else moment + shift).isoformat()) %}
{%- endmacro %}
