//! Working out as much of a string as a file's own text settles.

use std::collections::HashMap;

use super::{
    lexer::{Kind, unescape},
    pattern::Pattern,
    syntax::Nodes,
};

// Variables can refer to each other in a circle, or double in length at each step.
const MAX_DEPTH: usize = 32;
const MAX_STEPS: usize = 500;
const MAX_LENGTH: usize = 1024;

/// A file's top-level variables.
pub struct Constants<'a>(HashMap<&'a str, Nodes<'a>>);

impl<'a> Constants<'a> {
    pub fn of(file: Nodes<'a>) -> Self {
        let mut values = HashMap::new();
        for statement in file.statements() {
            let mut kinds = statement.kinds();
            if let (Some(Kind::Word("var")), Some(Kind::Word(name))) = (kinds.next(), kinds.next()) {
                values.insert(name, statement.after(b'='));
            }
        }
        // A name that a loop, lambda or function also binds might mean either.
        if !values.is_empty() {
            for level in file.levels() {
                local_names(level, |name| {
                    values.remove(name);
                });
            }
        }
        Self(values)
    }

    pub fn pattern(&self, expression: Nodes<'a>) -> Pattern {
        let mut evaluation = Evaluation { constants: self, pattern: Pattern::default(), steps: 0, length: 0 };
        match evaluation.expression(expression, 0) {
            Some(()) => evaluation.pattern,
            None => Pattern::anything(),
        }
    }
}

fn local_names<'a>(level: Nodes<'a>, mut found: impl FnMut(&'a str)) {
    let mut before = [Kind::Newline; 2];
    let mut rest = level;
    while let Some(node) = rest.next() {
        let binds = matches!(before, [_, Kind::Word("for")] | [Kind::Word("func"), _])
            || rest.kinds().take(2).eq([b'=', b'>'].map(Kind::Symbol));
        match node.kind {
            Kind::Word(name) if binds => found(name),
            Kind::Parentheses if binds => {
                (node.inside.arguments()).filter_map(|mut parameter| parameter.next()?.word()).for_each(&mut found)
            }
            _ => {}
        }
        before = [before[1], node.kind];
    }
}

/// Its methods give `None` when a limit is passed.
struct Evaluation<'c, 'a> {
    constants: &'c Constants<'a>,
    pattern: Pattern,
    steps: usize,
    length: usize,
}

impl<'a> Evaluation<'_, 'a> {
    fn expression(&mut self, expression: Nodes<'a>, depth: usize) -> Option<()> {
        (depth < MAX_DEPTH).then_some(())?;
        let mut only = None;
        for node in expression {
            self.step()?;
            if node.kind != Kind::Newline && only.replace(node).is_some() {
                self.pattern.push_gap();
                return Some(());
            }
        }
        let node = only?;
        match node.kind {
            Kind::Parentheses => self.expression(node.inside, depth + 1)?,
            Kind::String => self.string(node.inside, depth)?,
            Kind::Word(name) if name.len() > MAX_LENGTH => return None,
            Kind::Word(name) => match self.constants.0.get(name) {
                Some(&value) => self.expression(value, depth + 1)?,
                None => self.pattern.push_gap(),
            },
            _ => self.pattern.push_gap(),
        }
        Some(())
    }

    fn string(&mut self, parts: Nodes<'a>, depth: usize) -> Option<()> {
        for part in parts {
            self.step()?;
            match part.kind {
                Kind::Escaped(text) => {
                    self.grow(text)?;
                    self.pattern.push_text(&unescape(text)?);
                }
                Kind::Verbatim(text) => {
                    self.grow(text)?;
                    self.pattern.push_text(text);
                }
                _ => self.expression(part.inside, depth + 1)?,
            }
        }
        Some(())
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }

    fn grow(&mut self, text: &str) -> Option<()> {
        self.length += text.len();
        (self.length <= MAX_LENGTH).then_some(())
    }
}
