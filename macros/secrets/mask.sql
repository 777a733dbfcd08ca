{% macro mask_text() %}{% do return('*****') %}{% endmacro %}


{% macro no_masks() %}{% do return({'values': [], 'needles': []}) %}{% endmacro %}


{#
    `values` are the texts to mask, longest first so that a secret inside another leaves no remnant. `needles` are the
    same texts as they look inside JSON, and inside JSON within JSON, which is how whole rows are searched at once.
#}
{% macro build_masks(secrets) %}
    {%- set forms = [] %}
    {%- for secret in secrets | reject('none') | map('string') | unique(case_sensitive=true) if secret | length >= 6 %}
        {#- Messages quote SQL, JSON and URLs, and dbt indents each of their lines. #}
        {%- do forms.extend([secret, tojson(secret)[1:-1]]) %}
        {%- do forms.extend([secret | replace("'", "''"), secret | replace("'", "\\'")]) %}
        {#- A warehouse folds the case of what it takes for a name. #}
        {%- do forms.extend([secret | lower, secret | upper]) %}
        {%- if '\\ud' not in [secret] ~ '' %}
            {%- do forms.extend([secret | urlencode, secret | urlencode | replace('/', '%2F')]) %}
        {%- endif %}
        {%- do forms.extend(secret.splitlines() | map('trim')) %}
    {%- endfor %}

    {%- set by_length = [] %}
    {%- for form in forms | unique(case_sensitive=true) if form | length >= 6 %}
        {%- do by_length.append([form | length, form]) %}
    {%- endfor %}
    {%- set values = by_length | sort(reverse=true) | map('last') | list %}

    {%- set needles = [] %}
    {%- for value in values %}
        {%- set once = tojson(value)[1:-1] %}
        {%- do needles.extend([once, tojson(once)[1:-1]]) %}
    {%- endfor %}
    {%- do return({'values': values, 'needles': needles | unique(case_sensitive=true) | list}) %}
{%- endmacro %}
