//! Splits PowerShell into statements, and each statement into its terms. A term stays as it is written.

/// Returns the length of the piece at the start of `text` that nothing may split: a quoted text, a comment, or a group
/// in brackets. Otherwise returns the length of one character.
pub fn length_of_piece(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut position = 0;
    while let Some(c) = text[position..].chars().next() {
        let (rest, open) = (&text[position..], closers.last().copied());
        let through = |end: &str| rest.find(end).map_or(rest.len(), |start| start + end.len());
        let mut length = c.len_utf8();
        match c {
            _ if open == Some(c) => drop(closers.pop()),
            _ if open == Some('\'') => {}
            '`' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '$' if rest.starts_with("$(") => {
                closers.push(')');
                length = 2;
            }
            _ if open == Some('"') => {}
            '@' if rest.starts_with("@\"\n") => length = through("\n\"@"),
            '@' if rest.starts_with("@'\n") => length = through("\n'@"),
            '<' if rest.starts_with("<#") => length = through("#>"),
            '#' if position == 0 || text[..position].ends_with(char::is_whitespace) => {
                length = rest.find('\n').unwrap_or(rest.len())
            }
            '"' | '\'' => closers.push(c),
            '(' => closers.push(')'),
            '[' => closers.push(']'),
            '{' => closers.push('}'),
            _ => {}
        }
        position += length;
        if closers.is_empty() {
            break;
        }
    }
    position
}

/// A statement is a list of terms. The signs `=`, `+=`, `,` and `|` are terms of their own, and so is a block in braces.
pub fn statements(script: &str) -> Vec<Vec<&str>> {
    let mut statements: Vec<Vec<&str>> = vec![Vec::new()];
    let mut rest = script;
    while !rest.is_empty() {
        let length = length_of_term(rest);
        let term = &rest[..length];
        rest = &rest[length..];
        let Some(current) = statements.last_mut() else { break };
        let goes_on = current.last().is_some_and(|last| ["=", "+=", ",", "|", "+"].contains(last));
        if (term == "\n" && !goes_on) || term == ";" || term == "&&" {
            statements.push(Vec::new());
        } else if !(term.trim_start_matches('`').trim().is_empty() || term.starts_with('#') || term.starts_with("<#")) {
            current.push(term);
        }
    }
    statements.retain(|terms| !terms.is_empty());
    join_continued(statements)
}

/// A block, an `else` or a `catch` may stand on a line of its own.
fn join_continued(statements: Vec<Vec<&str>>) -> Vec<Vec<&str>> {
    let mut joined: Vec<Vec<&str>> = Vec::new();
    for terms in statements {
        let is_keyword = ["else", "elseif", "catch", "finally"].iter().any(|it| terms[0].eq_ignore_ascii_case(it));
        match joined.last_mut() {
            Some(previous) if is_keyword || terms[0].starts_with('{') => previous.extend(terms),
            _ => joined.push(terms),
        }
    }
    joined
}

fn length_of_term(text: &str) -> usize {
    if text.starts_with("+=") || text.starts_with("&&") {
        return 2;
    }
    if text.starts_with(|c: char| c.is_whitespace() || "=,|;#{".contains(c))
        || text.starts_with("<#")
        || text.starts_with("`\n")
    {
        return length_of_piece(text);
    }
    // In `$a=1` the sign ends the term, while in a program's argument such as `name=value` it doesn't.
    let ends_at_equals = text.starts_with(['$', '[']);
    let mut length = 0;
    while length < text.len() {
        let (term, rest) = text.split_at(length);
        let is_keyword =
            ["if", "elseif", "foreach", "switch", "param", "while"].iter().any(|it| term.eq_ignore_ascii_case(it));
        let ends_here = rest.starts_with(|c: char| c.is_whitespace() || ",|;".contains(c))
            || rest.starts_with("`\n")
            || (ends_at_equals && (rest.starts_with('=') || rest.starts_with("+=")))
            || (rest.starts_with('{') && !term.ends_with(['@', '$']))
            || (rest.starts_with('(') && is_keyword);
        if ends_here {
            break;
        }
        length += if rest.starts_with('#') { 1 } else { length_of_piece(rest) };
    }
    length
}

/// Returns the text between the brackets or the quotes of one piece.
pub fn inside(piece: &str) -> &str {
    let mut chars = piece.trim_start_matches(['$', '@']).chars();
    chars.next();
    chars.next_back();
    chars.as_str()
}
