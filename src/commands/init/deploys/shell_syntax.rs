//! Parses a POSIX shell script into commands and the structures around them. The words stay as they are written.

use std::{collections::VecDeque, sync::LazyLock};

use regex::Regex;

use crate::text::pattern::regex;

/// The parser recurses for each structure.
const DEEPEST_NESTING: usize = 32;

static FUNCTION_START: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?s)^(?:function\s+([\w:-]+)\s*(?:\(\))?|([\w:-]+)\s*\(\))\s*(.*)$"));
static HERE_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| regex(r#"^<<-?\s*['"]?(\w+)['"]?"#));

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// A simple command, with the operator before it: `&&`, `||`, `|` or nothing.
    Command {
        operator: &'static str,
        text: String,
    },
    /// Each branch has its condition and its body. The condition of `else` is empty.
    If(Vec<(Vec<Node>, Vec<Node>)>),
    /// The header is the text after `for`.
    For {
        header: String,
        body: Vec<Node>,
    },
    /// The body of `while` or `until`, after its condition.
    While {
        condition: Vec<Node>,
        body: Vec<Node>,
    },
    /// Each branch has its patterns and its body.
    Case {
        subject: String,
        branches: Vec<(String, Vec<Node>)>,
    },
    Function {
        name: String,
        body: Vec<Node>,
    },
    /// The text after the closing brace may redirect what the body prints.
    Group {
        body: Vec<Node>,
        redirection: String,
    },
}

type Statements = VecDeque<(&'static str, String)>;

pub fn parse(script: &str) -> Vec<Node> {
    parse_until(&mut split_statements(&script.replace("\r\n", "\n")), &[], 0).0
}

/// Returns the length of the piece at the start of `text` that nothing may split: a quoted text, an expansion, or a
/// group in parentheses. Otherwise returns the length of one character.
pub fn length_of_piece(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut chars = text.char_indices().peekable();
    let mut previous = ' ';
    while let Some((_, c)) = chars.next() {
        let open = closers.last().copied();
        match c {
            _ if open == Some(c) => drop(closers.pop()),
            _ if open == Some('\'') => {}
            '\\' => drop(chars.next()),
            '$' => closers
                .extend(chars.next_if(|(_, it)| "({".contains(*it)).map(|(_, it)| if it == '(' { ')' } else { '}' })),
            '`' => closers.push(c),
            _ if open == Some('"') => {}
            '"' | '\'' => closers.push(c),
            '(' => closers.push(')'),
            '#' if open == Some(')') && previous.is_whitespace() => {
                while chars.next_if(|(_, it)| *it != '\n').is_some() {}
            }
            _ => {}
        }
        previous = c;
        if closers.is_empty() {
            break;
        }
    }
    chars.peek().map_or(text.len(), |(position, _)| *position)
}

/// Splits at line breaks and operators, and drops comments and here-documents. A `;;` is a statement of its own.
fn split_statements(script: &str) -> Statements {
    let mut statements = Statements::new();
    let (mut operator, mut current) = ("", String::new());
    let mut document_end = None;
    let mut is_in_test = false;
    let mut rest = script;
    while !rest.is_empty() {
        is_in_test = rest.starts_with("[[") || (is_in_test && !rest.starts_with("]]") && !rest.starts_with('\n'));
        let separator = ["\n", ";;", ";", "&&", "||", "|"].into_iter().find(|it| rest.starts_with(it) && !is_in_test);
        let mut length = separator.map_or_else(|| length_of_piece(rest), str::len);
        if let Some(separator) = separator {
            if !current.trim().is_empty() {
                statements.push_back((std::mem::take(&mut operator), current.trim().to_owned()));
            }
            current.clear();
            match separator {
                ";;" => statements.push_back(("", separator.to_owned())),
                "&&" | "||" | "|" => operator = separator,
                _ => {}
            }
            if let Some(end) = document_end.take_if(|_| separator == "\n") {
                let mut lines = rest.split_inclusive('\n');
                length = lines.by_ref().take_while(|line| line.trim() != end).map(str::len).sum();
                length += rest[length..].find('\n').unwrap_or(rest.len() - length);
            }
        } else if rest.starts_with('#') && (current.is_empty() || current.ends_with(char::is_whitespace)) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if rest.starts_with("<<<") {
            length = 3;
            current += "< ";
        } else if let Some(found) = HERE_DOCUMENT.captures(rest) {
            (document_end, length) = (Some(found[1].to_owned()), found[0].len());
        } else if !rest.starts_with("\\\n") {
            current += &rest[..length];
        }
        rest = &rest[length..];
    }
    if !current.trim().is_empty() {
        statements.push_back((operator, current.trim().to_owned()));
    }
    statements
}

fn split_keyword(text: &str) -> (&str, &str) {
    let (keyword, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (keyword, rest.trim())
}

/// Returns the nodes up to one of the keywords in `ends`, and that keyword's statement.
fn parse_until(statements: &mut Statements, ends: &[&str], depth: usize) -> (Vec<Node>, String) {
    let mut nodes = Vec::new();
    while let Some((operator, text)) = statements.pop_front() {
        let (keyword, rest) = split_keyword(&text);
        let starts_a_body = ["then", "else", "elif", "do", "if", "while", "until", "{"].contains(&keyword);
        if starts_a_body && !rest.is_empty() {
            statements.push_front(("", rest.to_owned()));
        }
        if ends.contains(&keyword) {
            return (nodes, text);
        }
        let mut body_until = |ends: &[&str]| parse_until(statements, ends, depth + 1);
        nodes.push(match keyword {
            _ if depth == DEEPEST_NESTING => continue,
            "if" => parse_if(statements, depth),
            "for" => {
                body_until(&["do"]);
                Node::For { header: rest.to_owned(), body: body_until(&["done"]).0 }
            }
            "while" | "until" => Node::While { condition: body_until(&["do"]).0, body: body_until(&["done"]).0 },
            "case" => parse_case(statements, rest, depth),
            "{" => {
                let (body, redirection) = body_until(&["}"]);
                Node::Group { body, redirection }
            }
            _ => match FUNCTION_START.captures(&text) {
                Some(found) => {
                    statements.push_front(("", found[3].to_owned()));
                    parse_until(statements, &["{"], DEEPEST_NESTING);
                    let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str()).to_owned();
                    Node::Function { name, body: parse_until(statements, &["}"], depth + 1).0 }
                }
                None => Node::Command { operator, text: text.clone() },
            },
        });
    }
    (nodes, String::new())
}

fn parse_if(statements: &mut Statements, depth: usize) -> Node {
    let mut branches = Vec::new();
    let mut keyword = "if".to_owned();
    while ["if", "elif", "else"].contains(&keyword.as_str()) {
        let condition = if keyword == "else" { Vec::new() } else { parse_until(statements, &["then"], depth + 1).0 };
        let (body, end) = parse_until(statements, &["elif", "else", "fi"], depth + 1);
        branches.push((condition, body));
        keyword = split_keyword(&end).0.to_owned();
    }
    Node::If(branches)
}

fn parse_case(statements: &mut Statements, header: &str, depth: usize) -> Node {
    let (subject, first_branch) = header.split_once(" in").unwrap_or((header, ""));
    statements.push_front(("", first_branch.trim().to_owned()));
    let mut branches = Vec::new();
    let mut patterns = String::new();
    while let Some((_, text)) = statements.pop_front().filter(|(_, text)| split_keyword(text).0 != "esac") {
        // The patterns `a|b)` arrive as two statements.
        let Some((last_pattern, first_command)) = text.split_once(')') else {
            patterns += &format!("{text} ");
            continue;
        };
        statements.push_front(("", first_command.trim().to_owned()));
        let (body, end) = parse_until(statements, &[";;", "esac"], depth + 1);
        branches.push((std::mem::take(&mut patterns) + last_pattern.trim_start_matches('('), body));
        if end != ";;" {
            break;
        }
    }
    Node::Case { subject: subject.to_owned(), branches }
}
