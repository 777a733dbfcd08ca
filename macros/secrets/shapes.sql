{#
    The ways in which credentials are written. Each has three lines: what it is, a pattern for the text before the
    secret, and a pattern for the secret. Case is ignored, and no pattern has a capturing group.
      <name>    a secret's name, up to its end      <any>   a name that says secret somewhere in it
      <quote>   a quote, escaped or not             <is>    what stands between a name and its value
      <value>   refuses what only refers to a value <bare>  a value with no quotes
#}
{% macro named_shapes() -%}
    a value in single quotes, as in SQL
        <name>(?:<is>|\s+)[en]?\\*'{1,2}
        <value>(?![\s',)|])(?:[^'\\\n]|\\[^']|(?:\\'|'')(?=\w))+
    a value in double quotes, as in JSON
        <name><is>\\*"
        <value>(?![\s,)|])(?:[^"\\\n]|\\[^"]|\\"(?=\w))+
    a value in dollar quotes
        <name>(?:<is>|\s+)\$\w*\$
        <value>[^$]+
    a pair in a connection string, a URL or a shell
        <name>=
        <value>(?:\{[^}\n]+\}|(?!\w+\(|\w+\.\w*<any>\b)<bare>)
    a line of a settings file
        (?:^|\n)[\w.]{0,60}<name> += *
        <value>(?!\w+\()<bare>
    YAML or a header, but no sentence
        <name>(?:<quote>)?: +(?:(?:bearer|basic|token) +)?
        <value>(?!(?:bearer|basic|token) )(?-i:(?![A-Z]?[a-z]+ [a-z]))(?=[^\s,)}]{4})<bare>
    XML
        <name>>
        <value>[^<\n]{1,200}(?=</)
    a call's second argument, such as a default
        (?:var|get|getenv|set|option)\s*\(\s*<quote>[\w.-]{0,80}<name><quote>\s*,\s*(?:default\s*=\s*)?<quote>
        <value>[^'"\\]+(?=<quote>\s*\))
    a random value under a name that leaves doubt
        <any>[\w.-]{0,80}(?:<is>(?:<quote>)?|\s+<quote>)
        (?=[\w+/-]{0,60}?[a-z]\d+[a-z])[\w+/=-]{16,}
{%- endmacro %}


{# Those that need no name. The text before the secret has no look-around, since it also serves to rule text out. #}
{% macro unnamed_shapes() -%}
    a password in a URL
        ://(?:\{\{[^}]*\}\}|[^\s:/'"]*):
        <value>(?!\d+[/?])[^\s'"]{1,256}(?=@)
    a token in place of a URL's user
        https?://
        [\w-]{16,}(?=@|:[^\s/]*@)
    a signature or key in a URL
        signature=|\?sig=|&sig=|\?key=|&key=
        <value>(?!\w+\()(?=[^\s&'"]{4})<bare>
    a password in Oracle's JDBC URL
        jdbc:oracle:\w+:\w+/
        <value>[^\s@]+(?=@)
    a webhook
        hooks\.(?:slack|zapier)\.com/\w+/|webhook\.office\.com/\w+/|discord(?:app)?\.com/api/webhooks/
        <value>[^\s'"\\]+
    a quoted password in `create user`
        identified\s+(?:with\s+\w+\s+)?by\s+<quote>
        <value>[^'"\\\n]+
    one with no quotes
        create\s+user\s+\S+\s+identified\s+by\s+|alter\s+user\s+\S+\s+identified\s+by\s+
        <value><bare>
    a bearer token
        \bbearer +
        (?-i:(?![A-Z]?[a-z]+(?:[^\w-]|$)))[\w.~+/=-]{4,}
    a command's option, or .netrc
        -(?:u |-user[ =])(?:<quote>)?[^\s:]+:|-(?:password|token|secret|api-key) +|login\s+\S+\s+password\s+
        <value>(?-i:(?![a-z]+ [a-z]))(?!-)<bare>
    a key file
        -----begin [a-z ]*private key[a-z ]*-----
        (?:[^-]|-[^-])+
    the argument after an AWS key's id
        \bakia[\w*]{5,16}<quote>\s*,\s*<quote>
        <value>[^'"\\]+
    a token whose prefix names its service
        \bgh[pousr]_|\bgithub_pat_|\bglpat-|\bxox[abeprs]-|\bsk_live_|\brk_live_|\bsk-(?:proj|ant)-|\bdbt[cu]_
        [\w-]{12,}(?:\.[\w-]+)*
    more of them
        \bya29\.|\baizasy|\bdapi|\bakia|\beyj
        [\w-]{12,}(?:\.[\w-]+)*
{%- endmacro %}


{# The [before, secret] patterns of such a table. dbt 2 cannot compile many repeats of all Unicode letters. #}
{% macro read_shapes(table, names) %}
    {%- set state = namespace(table=table) %}
    {%- for word, pattern in [
        ['<name>', '(?:{parts}|(?<![a-z])(?:{words})){ending}'.format(ending=dbt_artifacts.name_ending(), **names)],
        ['<any>', '(?:{parts}|(?<![a-z])(?:{words}|{doubtful})(?![a-z]))'.format(**names)],
        ['<is>', '(?:<quote>)?\\s*(?:=>|:=|[=:])\\s*'],
        ['<quote>', '\\\\*[\'"]'],
        ['<value>', '(?!\\{[%{]|\\$\\{|%[s(]|(?:null|none|true|false)\\b)'],
        ['<bare>', '(?![(\\[{$?:=%])[^\\s;&\'"]*[^\\s;&\'",)}\\\\]'],
        ['[\\w', '[A-Za-z0-9_'],
    ] %}
        {%- set state.table = state.table | replace(word, pattern) %}
    {%- endfor %}
    {%- set shapes = [] %}
    {%- for lines in state.table.splitlines() | map('trim') | batch(3) %}{% do shapes.append(lines[1:]) %}{% endfor %}
    {%- do return(shapes) %}
{%- endmacro %}


{# What may follow the telling word of a name in text. Any other ending, as in `token_symbol`, is a column's. #}
{% macro name_ending() %}
    {%- do return('(?:[_.-]?(?:v?[0-9]{1,3}|prod|dev|base|string|value|key|url)){0,3}') %}
{%- endmacro %}


{#
    A quick pattern that finds, in lower-case text with no escapes, every secret key and shape, and somewhat more.
    It is several times faster where each alternative starts with a plain character, and it must have no look-around.
#}
{% macro secret_hint(names) %}
    {%- set as_key = '[^"\'=:]{0,80}["\']\\s*: ?(?:[^ ntf\\[{]|\\[[^\\]]|\\{[^}])' %}
    {%- set before_random = '[a-z0-9_.-]{0,80}[\\s=:>"\']+[a-z0-9_+/-]{0,60}[a-z][0-9]+[a-z]' %}
    {%- set before_value = dbt_artifacts.name_ending()
        ~ '(?:["\']?\\s*[=:>]|\\s+[en]?[\'$]|["\']\\s*,[^"\']*["\'][^"\']*["\']\\s*\\))' %}
    {%- set hints = [
        '(?:' ~ names['parts'] ~ '|' ~ names['words'] ~ ')(?:'
            ~ [as_key, before_random, before_value] | join('|') ~ ')',
        '(?:' ~ names['doubtful'] ~ ')(?:' ~ as_key ~ '|' ~ before_random ~ ')',
    ] %}
    {#- Where a secret starts with a run of some least length, that rules out ordinary links and words. #}
    {%- for before, secret in dbt_artifacts.read_shapes(dbt_artifacts.unnamed_shapes(), names) %}
        {%- set run = modules.re.findall('^\\[[^\\]]+\\]\\{[0-9]+,\\}', secret) | join %}
        {%- do hints.append(before | replace('|\\b', run ~ '|') ~ run) %}
    {%- endfor %}
    {%- do return(hints | join('|') | replace('\\b', '')) %}
{%- endmacro %}


{% macro all_shapes(names) %}
    {%- do return(
        dbt_artifacts.read_shapes(dbt_artifacts.unnamed_shapes() ~ '\n' ~ dbt_artifacts.named_shapes(), names)
    ) %}
{%- endmacro %}
