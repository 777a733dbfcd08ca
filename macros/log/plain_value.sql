{# Whether JSON text shows a secret, or a value that some warehouse refuses. It may also say so of harmless text. #}
{% macro looks_unfit(json, masks) %}
    {%- for needle in masks['needles'] + ['\\u0000', 'NaN', 'Infinity'] if needle in json %}
        {%- do return(true) %}
    {%- endfor %}
    {#- An integer of 19 digits; a pattern would take five times as long. dbt 2 has none that is too large. #}
    {%- do return(
        dbt_version[:2] == '1.' and ' ' ~ '0' * 19 in json.translate(json.maketrans('123456789[-', '000000000  '))
    ) %}
{%- endmacro %}


{% macro needs_cleaning(value, masks) %}
    {%- set json = dbt_artifacts.attempt(tojson, value) %}
    {%- if not json or dbt_artifacts.looks_unfit(json, masks) %}{% do return(true) %}{% endif %}
    {#- Escaped backslashes and whole pairs are harmless. #}
    {%- set rest = modules.re.sub('\\\\\\\\|\\\\ud[89ab]..\\\\ud[c-f]', '_', json) if '\\ud' in json else '' %}
    {%- do return(dbt_artifacts.has_surrogate(rest)) %}
{%- endmacro %}


{% macro has_surrogate(json) %}
    {%- do return('\\ud' in json and modules.re.search('\\\\ud[89a-f]', json) is not none) %}
{%- endmacro %}


{% macro plain_rows(rows, kinds, masks) %}
    {%- set no_masks = dbt_artifacts.no_masks() %}
    {%- set documents = kinds | items | selectattr(1, 'eq', 'document') | map('first') | list %}
    {%- set cleaned = [] %}
    {%- for row in rows %}
        {%- set plain = row.copy() %}
        {%- for column in documents if row[column] %}{% do plain.update({column: fromjson(row[column])}) %}{% endfor %}
        {%- set is_clean = not dbt_artifacts.needs_cleaning(plain, masks) %}
        {%- for column in row if not is_clean and row[column] is not none %}
            {%- set may_hold_secret = kinds[column] in ['text', 'json', 'document'] %}
            {%- set value = dbt_artifacts.plain_value(plain[column], masks if may_hold_secret else no_masks) %}
            {%- do plain.update({column: tojson(value) if column in documents else value}) %}
        {%- endfor %}
        {%- do cleaned.append(row if is_clean else plain) %}
    {%- endfor %}
    {%- do return(cleaned) %}
{%- endmacro %}


{# Any value as JSON text. The writer still has to mask and clean it. #}
{% macro any_json(value) %}
    {%- do return(
        dbt_artifacts.attempt(tojson, value) or tojson(dbt_artifacts.plain_value(value, dbt_artifacts.no_masks()))
    ) %}
{%- endmacro %}


{# A copy of any value that tojson and every warehouse accept, with secrets masked. #}
{% macro plain_value(value, masks, depth=0) %}
    {%- if value is undefined or value is none %}
        {%- do return(none) %}
    {%- elif value is string %}
        {%- do return(dbt_artifacts.plain_text(value, masks)) %}
    {%- elif value is true or value is false %}
        {%- do return(value) %}
    {%- elif value is integer or value is float %}
        {%- set is_storable = (value is float and value - value == 0) or value | abs < 2 ** 63 %}
        {%- do return(
            value if is_storable and value ~ '' not in masks['values'] else dbt_artifacts.plain_text(value, masks)
        ) %}
    {%- elif value.isoformat is defined and value is not mapping %}
        {%- do return(value.isoformat()) %}
    {%- elif not dbt_artifacts.needs_cleaning(value, masks) %}
        {%- do return(value) %}
    {#- Deeper nesting is kept as text, or it would overflow the stack. #}
    {%- elif depth > 30 or value is not iterable or value.decode is defined and value is not mapping %}
        {%- do return(dbt_artifacts.plain_text(value, masks)) %}
    {%- elif value is mapping %}
        {%- set copy = {} %}
        {%- for key in value %}
            {#- The outermost keys are ours, and the views read them. #}
            {%- set name = key
                if depth == 0 and key is string and key.isidentifier()
                    else dbt_artifacts.plain_value(key, masks, depth + 1) ~ '' %}
            {%- do copy.update({name: dbt_artifacts.plain_value(value[key], masks, depth + 1)}) %}
        {%- endfor %}
        {%- do return(copy) %}
    {%- endif %}
    {%- set copy = [] %}
    {%- for member in value %}
        {%- do copy.append(dbt_artifacts.plain_value(member, masks, depth + 1)) %}
    {%- endfor %}
    {%- do return(copy) %}
{%- endmacro %}


{% macro plain_text(value, masks) %}
    {%- set state = namespace(text=value ~ '') %}
    {#- A secret of digits may occur in a time by chance, and the views must still be able to read it. #}
    {%- for secret in masks['values'] if secret in state.text %}
        {%- if not modules.re.match('\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?$', state.text) %}
            {%- set state.text = state.text | replace(secret, dbt_artifacts.mask_text()) %}
        {%- endif %}
    {%- endfor %}
    {#- Postgres stores no NUL, and half a surrogate pair is not UTF-8. #}
    {%- set whole_pairs = fromjson(tojson(state.text)) if '\\ud' in [state.text] ~ '' else state.text %}
    {%- do return(modules.re.sub('[^\\x01-\\uD7FF\\uE000-\\U0010FFFF]', '\ufffd', whole_pairs)) %}
{%- endmacro %}
