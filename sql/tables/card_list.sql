-- Reads a list of cards from text: a JSON array, a Postgres array, or a list as DuckDB, Python or NumPy prints it.
-- A missing cell gives null. Any other text gives a list with a null in it, which no pack has.
CREATE MACRO double_quoted() AS '"(?:[^"\\]|\\.)*"';
CREATE MACRO either_quoted() AS double_quoted() || '|''(?:[^''\\]|\\.)*''';
CREATE MACRO postgres_item() AS double_quoted() || '|[^\s,{}"][^,{}"]*';
CREATE MACRO printed_item() AS either_quoted() || '|[^\s,\[\]''"][^,\[\]''"]*';
CREATE MACRO unquoted(item) AS regexp_replace(item[2:-2], '\\(.)', '\1', 'g');

CREATE MACRO card_list(cell) AS CASE
    WHEN starts_with(cell, '[') AND json_valid(cell) THEN from_json(cell, '["VARCHAR"]')
    WHEN regexp_full_match(cell, '\{\s*(?:(?:' || postgres_item() || ')\s*(?:,\s*(?:' || postgres_item() || ')\s*)*)?\}')
        THEN list_transform(
            regexp_extract_all(cell, postgres_item()), lambda item: if(starts_with(item, '"'), unquoted(item), item)
        )
    WHEN regexp_full_match(cell, '\[\s*(?:' || printed_item() || ')(?:\s*,\s*(?:' || printed_item() || '))*\s*\]')
        OR regexp_full_match(cell, '\[(?:\s*(?:' || either_quoted() || '))+\s*\]')
        THEN list_transform(
            regexp_extract_all(cell, printed_item()), lambda item: if(item[1] IN ('"', ''''), unquoted(item), item)
        )
    WHEN lower(cell) NOT IN ('', 'null', 'none', 'na', 'nan', '\n') THEN [NULL]
END;
