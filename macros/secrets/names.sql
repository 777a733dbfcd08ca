{#
    The one list of names that say secret, as patterns in lower case.
      parts      count anywhere in a name
      words      count as a whole word of it
      doubtful   are words too, but so common in SQL that in text they count only before a random value
      harmless   are taken out of a name first
#}
{% macro secret_names() %}
    {%- set kinds_of_key = [
        'api', 'app', 'access', 'account', 'client', 'encryption', 'license', 'master', 'private', 'shared', 'signing',
        'storage', 'subscription', 'symmetric',
    ] %}
    {%- do return({
        'parts': 'passw(?:or)?d|passphrase|passcode|pwd|dbpass|pgpass|secret|token|credentials?|authorization|cookie'
            ~ '|web.?hook|key.?file|conn(?:ection)?.?str(?:ing)?|' ~ kinds_of_key | join('.?key|') ~ '.?key',
        'words': 'pass|pw|pat|auth|creds|salt|pepper|dsn|sas|jwt',
        'doubtful': 'key|private',
        'harmless': '(?:unique|primary|foreign|partition|sort|dist|distribution|cluster|clustering|shard|sharding'
            ~ '|bucket|surrogate|natural|business|composite|join|merge|hash|order|group|index|lookup|row|date|public)'
            ~ '_?key|key_(?:name|col|field)|(?:max|min|num|total|input|output|prompt|completion)'
            ~ '_(?:new_|grouping_)?token|tokeni[sz]|secretar[iy]|pass_(?:thr|rate|count)',
    }) %}
{%- endmacro %}


{% macro is_secret_name(name, names) %}
    {%- set words = modules.re.sub('([a-z0-9])([A-Z])|[^A-Za-z0-9]', '\\1_\\2', name ~ '') | lower %}
    {%- set pattern = '{parts}|(?:^|_)(?:{words}|{doubtful})[0-9]*(?:_|$)'.format(**names) %}
    {#- The shell's PWD is a folder. #}
    {%- do return(
        name not in ['PWD', 'OLDPWD']
        and modules.re.search(pattern, modules.re.sub(names['harmless'], '_', words)) is not none
    ) %}
{%- endmacro %}


{# Whether a value below such a name is a secret, and not a switch, a count, a column or a reference to one. #}
{% macro can_be_secret(value) %}
    {%- do return(value is not none and value is not boolean and not modules.re.match(
        '(?i)\\s*(?:|true|false|yes|no|none|null|[0-9]{1,3}|\\*{5}|(?-i:(?:[a-z]+_)*id|(?:[a-z]+_)+[ps]k)'
        ~ '|\\{\\{\\s*(?:env_)?var\\(\\s*[\'"][^\'"]*[\'"]\\s*\\)[^\'"]*\\}\\})\\s*$',
        value ~ ''
    )) %}
{%- endmacro %}


{# Keys of a node, a config or a column that say which thing it is. Their values are never masked. #}
{% macro identity_keys() %}
    {%- do return([
        'unique_id', 'resource_type', 'name', 'alias', 'identifier', 'schema', 'database', 'target_schema',
        'target_database', 'relation_name', 'package_name', 'source_name', 'namespace', 'path', 'original_file_path',
        'patch_path', 'fqn', 'file_key_name', 'checksum', 'depends_on', 'depends_on_nodes', 'refs', 'sources',
        'attached_node', 'tested_node_id', 'test_name', 'column_name', 'column_types', 'data_type', 'materialized',
        'materialization', 'language', 'version', 'latest_version', 'config_hash', 'columns_hash', 'docs_hash',
    ]) %}
{%- endmacro %}
