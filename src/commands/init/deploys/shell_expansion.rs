//! Turns a shell command's text into its words, with the variables and the commands in it filled in.

use super::{
    reader::{Reader, within_limit},
    shell::Shell,
    shell_syntax::length_of_piece,
    unknown::{self, Source},
};

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    /// A value's spaces separate words.
    None,
    /// The text has no quotes, and is still one word, as in an assignment.
    OneWord,
    Double,
}

impl Shell {
    pub fn words(&mut self, reader: &mut Reader, text: &str) -> Vec<String> {
        let filled = self.fill(reader, text, Quoting::None);
        shell_words::split(&filled).unwrap_or_default()
    }

    pub fn one_word(&mut self, reader: &mut Reader, text: &str) -> String {
        let filled = self.fill(reader, text, Quoting::OneWord);
        within_limit(shell_words::split(&filled).unwrap_or_default().join(" "))
    }

    /// Each value is quoted so that splitting the result gives it back.
    fn fill(&mut self, reader: &mut Reader, text: &str, quoting: Quoting) -> String {
        let mut filled = String::new();
        let mut rest = text;
        while !rest.is_empty() {
            let is_plain_here = quoting == Quoting::Double && rest.starts_with(['\'', '(']);
            let mut piece = &rest[..if is_plain_here { 1 } else { length_of_piece(rest) }];
            if piece == "$" {
                piece = &rest[..1 + length_of_name(&rest[1..])];
            } else if piece == "#"
                && (filled.is_empty() || filled.ends_with(char::is_whitespace))
                && quoting == Quoting::None
            {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
                continue;
            }
            rest = &rest[piece.len()..];

            if let Some(inner) = piece.strip_prefix('"') {
                let inner = inner.strip_suffix('"').unwrap_or(inner);
                filled += &match self.list_named_by(inner) {
                    Some(items) => shell_words::join(items),
                    None => format!("\"{}\"", reader.step(|reader| self.fill(reader, inner, Quoting::Double))),
                };
            } else if piece.len() > 1 && piece.starts_with(['$', '`']) {
                let value = reader.step(|reader| self.value_of(reader, piece));
                filled += &escaped(&within_limit(value), quoting);
            } else {
                filled += piece;
            }
        }
        filled
    }

    /// Takes `$@` or `${NAME[@]}`.
    fn list_named_by(&self, text: &str) -> Option<Vec<String>> {
        if text == "$@" || text == "${@}" {
            return Some(self.arguments.iter().skip(1).cloned().collect());
        }
        self.arrays.get(text.strip_prefix("${")?.strip_suffix("[@]}")?).cloned()
    }

    fn value_of(&mut self, reader: &mut Reader, piece: &str) -> String {
        let inner = |start: usize| piece.get(start..piece.len() - 1).unwrap_or_default();
        if piece.starts_with("$((") {
            unknown::computed("")
        } else if piece.starts_with("$(") {
            self.output_of(reader, inner(2))
        } else if piece.starts_with('`') {
            self.output_of(reader, inner(1))
        } else if piece.starts_with("${") {
            self.value_in_braces(reader, inner(2))
        } else {
            self.variable(reader, &piece[1..])
        }
    }

    fn value_in_braces(&mut self, reader: &mut Reader, inner: &str) -> String {
        let digits = inner.chars().take_while(char::is_ascii_digit).count();
        let (name, mut operation) = inner.split_at(length_of_name(inner).max(digits));
        let mut value = self.variable(reader, name);
        if let Some((index, after)) = operation.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let index = self.one_word(reader, index);
            if let Some(items) = self.arrays.get(name) {
                let item = index.parse().ok().and_then(|index: usize| items.get(index).cloned());
                value = if index == "@" || index == "*" {
                    items.join(" ")
                } else {
                    item.unwrap_or(unknown::computed(name))
                };
            }
            operation = after;
        }

        let is_set = !value.is_empty() && unknown::only(&value).is_none_or(|it| it.source != Source::Unset);
        let operator_length = if operation.starts_with(':') { 2 } else { 1 };
        let (operator, operand) = operation.split_at_checked(operator_length).unwrap_or((operation, ""));
        match operator.trim_start_matches(':') {
            "" | "?" => value,
            "-" => unknown::or_default(&value, &self.one_word(reader, operand)),
            "=" => {
                let value = unknown::or_default(&value, &self.one_word(reader, operand));
                self.set(name, value.clone());
                value
            }
            "+" if is_set => self.one_word(reader, operand),
            "+" => String::new(),
            "," => unknown::change_case(&value, str::to_lowercase),
            "^" if operand == "^" => unknown::change_case(&value, str::to_uppercase),
            "%" | "#" => without_affix(&value, operation).unwrap_or_else(|| unknown::computed(name)),
            _ => unknown::computed(name),
        }
    }
}

/// Handles `${path%/*}`, `${path##*/}`, `${file%.bicep}` and their like.
fn without_affix(value: &str, operation: &str) -> Option<String> {
    let pattern = operation.trim_start_matches(['%', '#']);
    let literal = pattern.trim_matches('*');
    if literal.contains(['*', '?', '[', '$']) || unknown::only(value).is_some() {
        return None;
    }
    let is_longest = operation.len() - pattern.len() == 2;
    let rest = match (operation.starts_with('%'), pattern == literal) {
        (true, true) => value.strip_suffix(literal),
        (false, true) => value.strip_prefix(literal),
        (true, false) => if is_longest { value.split_once(literal) } else { value.rsplit_once(literal) }.map(|it| it.0),
        (false, false) => {
            if is_longest { value.rsplit_once(literal) } else { value.split_once(literal) }.map(|it| it.1)
        }
    };
    Some(rest.unwrap_or(value).to_owned())
}

/// A digit, or a sign such as `@`, is a name by itself.
fn length_of_name(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit() || "@*#?".contains(c)) {
        return 1;
    }
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

fn escaped(value: &str, quoting: Quoting) -> String {
    let special = match quoting {
        Quoting::Double => "\"\\$`",
        Quoting::None => "\"'\\#",
        Quoting::OneWord => return shell_words::quote(value).into_owned(),
    };
    value.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}
