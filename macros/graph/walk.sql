{# Every node that `node_ids` depend on, at any depth, and those nodes themselves. #}
{% macro with_ancestors(node_ids, parents) %}
    {%- set found = {} %}
    {%- set state = namespace(frontier=node_ids) %}
    {#- No chain is longer than the graph. #}
    {%- for _ in parents | list + [none] %}
        {%- set next = [] %}
        {%- for node_id in state.frontier | unique(case_sensitive=true) if node_id not in found %}
            {%- do found.update({node_id: true}) %}
            {%- if node_id in parents %}{% do next.extend(parents[node_id]) %}{% endif %}
        {%- endfor %}
        {%- if not next %}{% break %}{% endif %}
        {%- set state.frontier = next %}
    {%- endfor %}
    {%- do return(found | list) %}
{%- endmacro %}


{# The ids in `parents`, each after all that it depends on. #}
{% macro dependency_order(parents) %}
    {%- set children, waiting, order = {}, {}, [] %}
    {%- for node_id, upstream in parents.items() %}
        {%- set known = upstream | select('in', parents) | list %}
        {%- for parent in known %}{% do children.setdefault(parent, []).append(node_id) %}{% endfor %}
        {%- if known %}{% do waiting.update({node_id: known}) %}{% else %}{% do order.append(node_id) %}{% endif %}
    {%- endfor %}
    {%- for _ in parents %}
        {%- set node_id = order[loop.index0] %}
        {%- for child in (children[node_id] if node_id in children else []) %}
            {%- do waiting[child].pop() %}
            {%- if not waiting[child] %}{% do order.append(child) %}{% endif %}
        {%- endfor %}
    {%- endfor %}
    {%- do return(order) %}
{%- endmacro %}
