-- Each name in the card files, with the other names of its card.
SELECT
    name,
    source,
    bool_and(source = '17lands' AND NOT is_booster) IS TRUE AS may_be_a_face,
    list_sort(list_distinct(list(full_name) || list(printed_name))) AS other_names
FROM live_printings
GROUP BY name, source;
