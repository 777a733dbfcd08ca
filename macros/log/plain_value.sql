{# Whether a value holds a secret, or anything that JSON or a warehouse has no form for. A repr never raises. #}
{% macro needs_cleaning(value, masks) %}
    {% set text = [value] ~ '' %}
    {% for needle in masks['needles'] + ['\u0000', '\\x00', '\\ud'] if needle in text %}
        {% do return(true) %}
    {% endfor %}
    {# dbt 2's tojson takes any value. #}
    {% if dbt_version[:2] != '1.' %}{% do return(false) %}{% endif %}
    {% set strings = '\'[^\'\\\\]*(?:\\\\.[^\'\\\\]*)*\'|"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"' %}
    {% set skeleton = modules.re.sub(strings, '"', text) | replace('None', '0') | replace('True', '0')
        | replace('False', '0') | replace('":', '') %}
    {# What is left of plain data is punctuation and numbers. A colon follows a key that is not text, and a brace with
       no space after it opens a set. #}
    {% do return(
        skeleton.strip('[](){}", 0123456789.e+-') != ''
        or modules.re.search('\\{[^ }]', skeleton) is not none
        or modules.re.search('[1-9][0-9]{18}', skeleton) is not none
    ) %}
{% endmacro %}


{# A copy of any value that tojson and every warehouse accept, with secrets masked. #}
{% macro plain_value(value, masks, depth=0) %}
    {% if value is undefined or value is none %}
        {% do return(none) %}
    {% elif value is string %}
        {% do return(dbt_artifacts.plain_text(value, masks)) %}
    {% elif value is true or value is false %}
        {% do return(value) %}
    {% elif value is integer or value is float %}
        {% set is_storable = (value is float and value - value == 0) or value | abs < 2 ** 63 %}
        {% do return(
            value if is_storable and value ~ '' not in masks['values'] else dbt_artifacts.plain_text(value, masks)
        ) %}
    {% elif value.isoformat is defined and value is not mapping %}
        {% do return(value.isoformat()) %}
    {% elif not dbt_artifacts.needs_cleaning(value, masks) %}
        {% do return(value) %}
    {# Deeper nesting is kept as text, or it would overflow the stack. #}
    {% elif depth > 30 or value is not iterable or value.decode is defined and value is not mapping %}
        {% do return(dbt_artifacts.plain_text(value, masks)) %}
    {% elif value is mapping %}
        {% set copy = {} %}
        {% for key in value %}
            {# The outermost keys are ours, and the views read them. #}
            {% set name = key
                if depth == 0 and key is string and key.isidentifier()
                    else dbt_artifacts.plain_value(key, masks, depth + 1) ~ '' %}
            {% do copy.update({name: dbt_artifacts.plain_value(value[key], masks, depth + 1)}) %}
        {% endfor %}
        {% do return(copy) %}
    {% endif %}
    {% set copy = [] %}
    {% for member in value %}
        {% do copy.append(dbt_artifacts.plain_value(member, masks, depth + 1)) %}
    {% endfor %}
    {% do return(copy) %}
{% endmacro %}


{% macro plain_text(value, masks) %}
    {% set state = namespace(text=value ~ '') %}
    {# A secret of digits may occur in a time by chance, and the views must still be able to read it. #}
    {% for secret in masks['values'] if secret in state.text %}
        {% if not modules.re.match('\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?$', state.text) %}
            {% set state.text = state.text | replace(secret, dbt_artifacts.mask_text()) %}
        {% endif %}
    {% endfor %}
    {# Postgres stores no NUL, and half a surrogate pair is not UTF-8. #}
    {% set whole_pairs = fromjson(tojson(state.text)) if '\\ud' in [state.text] ~ '' else state.text %}
    {% do return(modules.re.sub('[^\\x01-\\uD7FF\\uE000-\\U0010FFFF]', '\ufffd', whole_pairs)) %}
{% endmacro %}
